"""The peak of all the job's processes together, with shared pages counted once."""

import shutil
import time

import pyarrow as pa
import pyarrow.parquet as pq
from processes import each, family, finish, job
from shards import encoded, manifest, write_tar

RECORDS = 40
PADDING = bytes(250_000)  # makes a shard 10 MB, at little cost in time


def peak(source, target):
    most = 0
    with job(source, target, "--cpus", 2, "--quiet") as process:
        while process.poll() is None:
            if written := target.exists() and any(target.glob(".iwmf-work/*")):
                most = max(most, sum(size for _, size in each(family(process), lambda one: one.memory_full_info().pss)))
            time.sleep(0.3 if written else 0.05)
        finish(process)
    return most


def write_pairs(folder, pairs, records):
    """Of a tar and a Parquet file."""
    folder.mkdir()
    image = encoded(0, size=(96, 96))
    write_tar(
        folder / "0.tar",
        {f"{n}.{end}": data for n in range(records) for end, data in (("jpg", image), ("bin", PADDING))},
    )
    table = pa.table({"id": range(records), "image": [image] * records, "padding": [PADDING] * records})
    pq.write_table(table, folder / "0.parquet", row_group_size=RECORDS, use_dictionary=False, compression="none")
    for number in range(1, pairs):
        for end in ("tar", "parquet"):
            (folder / f"{number}.{end}").hardlink_to(folder / f"0.{end}")


def test_memory_grows_with_neither_the_number_of_shards_nor_their_size(tmp_path):
    source, target, peaks = tmp_path / "shards", tmp_path / "clean", []
    for pairs, records in ((2, RECORDS), (20, RECORDS), (1, 20 * RECORDS)):
        write_pairs(source, pairs, records)
        peaks.append(peak(source, target))
        assert manifest(target)["counts"]["images"] == 2 * pairs * records
        print(f"{2 * pairs} shards of {records} records: {peaks[-1] / 1e6:.0f} MB, {peaks[-1] / peaks[0]:.2f} x")
        for folder in (source, target):
            shutil.rmtree(folder)
    assert max(peaks) <= 1.2 * peaks[0]
