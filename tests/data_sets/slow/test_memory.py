"""The peak of all the job's processes together, with shared pages counted once."""

import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from processes import each, family, finish, job
from shards import encoded, manifest, write_tar

RECORDS = 100
PADDING = bytes(100_000)  # gives a shard a real size, at little cost in time


def peak(source, target):
    most = 0
    with job(source, target, "--cpus", 2, "--quiet") as process:
        while process.poll() is None:
            most = max(most, sum(size for _, size in each(family(process), lambda one: one.memory_full_info().pss)))
            time.sleep(0.2)
        finish(process)
    return most


def write(path, records):
    if path.suffix == ".tar":
        write_tar(
            path, {f"{n}.{end}": data for n in range(records) for end, data in (("jpg", encoded(0)), ("bin", PADDING))}
        )
    else:
        table = pa.table({"id": range(records), "image": [encoded(0)] * records, "padding": [PADDING] * records})
        pq.write_table(table, path, row_group_size=RECORDS, use_dictionary=False, compression="none")


@pytest.mark.parametrize("suffix", ["tar", "parquet"])
def test_memory_grows_with_neither_the_number_of_shards_nor_their_size(tmp_path, suffix):
    peaks = {}
    for shards, records in ((6, RECORDS), (60, RECORDS), (1, 60 * RECORDS)):
        source, target = tmp_path / f"source-{shards}", tmp_path / f"target-{shards}"
        source.mkdir()
        write(source / f"0.{suffix}", records)
        for number in range(1, shards):
            (source / f"{number}.{suffix}").hardlink_to(source / f"0.{suffix}")
        peaks[shards] = peak(source, target)
        assert manifest(target)["counts"]["images"] == shards * records
        for file in (*source.iterdir(), *target.iterdir()):
            file.unlink()
        print(
            f"{suffix}, {shards} of {records} records: {peaks[shards] / 1e6:.0f} MB, {peaks[shards] / peaks[6]:.2f} x"
        )
    assert max(peaks.values()) <= 1.2 * peaks[6]
