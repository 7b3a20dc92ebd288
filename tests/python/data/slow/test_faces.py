"""A real WebDataset shard."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from shards import SHARED, is_purified, read_tar


@pytest.mark.skipif(not SHARED.is_dir(), reason="it needs the shared data")
def test_the_faces_keep_their_labels_as_a_tar_and_as_parquet(command, source, target):
    (source / "groups.tar").symlink_to(SHARED / "faces/groups.tar")
    before = read_tar(source / "groups.tar")
    keys = [name.removesuffix(".json") for name in before if name.endswith(".json")]
    table = pa.table({"__key__": keys} | {end: [before[f"{key}.{end}"] for key in keys] for end in ("webp", "json")})
    pq.write_table(table, source / "groups.parquet")
    command(source, target)

    after, rows = read_tar(target / "groups.tar"), pq.read_table(target / "groups.parquet")
    assert (len(keys), list(after)) == (1400, list(before))
    assert all(after[f"{key}.json"] == before[f"{key}.json"] for key in keys)
    assert rows.drop_columns("webp").equals(table.drop_columns("webp"))
    assert rows["webp"].to_pylist() == [after[f"{key}.webp"] for key in keys]
    assert all(is_purified(after[f"{key}.webp"], before[f"{key}.webp"], f"{key}.webp") for key in keys[::100])
