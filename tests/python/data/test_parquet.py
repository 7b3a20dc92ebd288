"""Parquet files, read back by PyArrow and datasets."""

import base64
import datetime
import decimal

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from shards import encoded, is_purified, manifest, pixels, read_files, write_files

PAIR = pa.struct({"bytes": pa.binary(), "path": pa.string()})
CARD = """---
configs:
- config_name: default
  data_files:
  - split: train
    path: data/train-*
dataset_info:
  features:
  - name: image
    dtype: image
  - name: views
    list: image
  - name: label
    dtype:
      class_label:
        names: [cat, dog]
  splits:
  - name: train
    num_bytes: 1
    num_examples: 4
---
# Pets
"""


def test_datasets_reads_a_repository_as_it_reads_the_input(command, source, target, datasets):
    features = {
        "image": datasets.Image(),
        "views": [datasets.Image()],
        "label": datasets.ClassLabel(names=["cat", "dog"]),
    }
    pairs = [{"bytes": encoded(number), "path": f"{number}.jpg"} for number in range(6)]
    rows = {
        "image": [pairs[0], None, {"bytes": b"broken", "path": str(source / "x.jpg")}, pairs[1]],
        "views": [pairs[2:4], [], None, pairs[4:]],
        "label": [0, 1, 1, 0],
    }
    write_files(source, {"README.md": CARD.encode(), ".gitattributes": b"*", ".git/lfs/objects/ab": encoded(9)})
    datasets.Dataset.from_dict(rows, datasets.Features(features)).to_parquet(source / "data/train-0.parquet")
    assert "data/train-0.parquet: row 2 of image: it is not an image" in command(source, target, status=1)
    assert list(read_files(target)) == [".gitattributes", "README.md", "data/train-0.parquet"]

    before, after = (datasets.load_dataset(str(folder), split="train") for folder in (source, target))
    assert (after.features, list(after["label"])) == (before.features, rows["label"])
    assert [image is None for image in after["image"]] == [False, True, True, False]
    assert is_purified(after[3]["image"], before[3]["image"], "1.jpg")
    assert is_purified(after[3]["views"][1], before[3]["views"][1], "5.jpg")
    assert (after[1]["views"], after[2]["views"]) == ([], None)


def test_all_but_the_images_is_unchanged(command, source, target):
    others = {
        "id": pa.array(range(5), pa.uint64()),
        "when": pa.array([1, None, 3, 4, 2**62], pa.timestamp("ns", "Asia/Tokyo")),
        "price": pa.array([decimal.Decimal("1.10")] * 5),
        "kind": pa.array(list("abaab")).dictionary_encode(),
        "embedding": pa.array([[0.5, -0.0]] * 5, pa.list_(pa.float32(), 2)),
        "digest": [b"\xff\xd8\xff" + bytes([number]) * 29 for number in range(5)],  # only starts like a JPEG file
    }
    table = pa.table({"photo": [encoded(number) for number in range(5)], **others}, metadata={"origin": "camera"})
    codecs = {"id": "zstd", "when": "gzip", "price": "lz4", "kind": "brotli", "embedding.list.element": "snappy"}
    with pq.ParquetWriter(source / "a.parquet", table.schema, compression=codecs) as writer:
        writer.write_table(table[:3])
        writer.write_table(table[3:])
        writer.add_key_value_metadata({"late": "too"})
    command(source, target)

    before, after = pq.ParquetFile(source / "a.parquet"), pq.ParquetFile(target / "a.parquet")
    assert after.schema.equals(before.schema)
    assert after.schema_arrow.equals(before.schema_arrow, check_metadata=True)
    assert after.metadata.metadata[b"late"] == b"too"
    assert after.read(list(others)).equals(before.read(list(others)))

    def layout(file):
        groups = file.metadata.to_dict()["row_groups"]
        return [(group["num_rows"], [column["compression"] for column in group["columns"]]) for group in groups]

    assert layout(after) == layout(before)
    for number, photo in enumerate(after.read()["photo"].to_pylist()):
        assert is_purified(photo, encoded(number), f"{number}.photo")


@pytest.mark.parametrize(
    ("kind", "wrap", "key"),
    [
        (pa.large_binary(), lambda data: data, "k.x"),
        (pa.binary_view(), lambda data: data, "k.x"),
        (pa.dictionary(pa.int32(), pa.binary()), lambda data: data, "k.x"),
        (pa.list_(pa.binary()), lambda data: [None, encoded(0), data], "k.1.x"),
        (pa.large_list(pa.list_(pa.binary(), 1)), lambda data: [[data]], "k.x"),
        (pa.struct({"n": pa.int8(), "data": pa.binary()}), lambda data: {"n": 3, "data": data}, "k.x.data"),
        (pa.map_(pa.string(), PAIR), lambda data: [("left", {"bytes": data, "path": None})], "k.x.value"),
    ],
    ids=str,
)
def test_images_are_found_at_any_depth(command, source, target, kind, wrap, key):
    pq.write_table(
        pa.table({"key": list("ijk"), "x": pa.array([wrap(encoded(1)), None, wrap(encoded(2))], kind)}), source / "a.pq"
    )
    command(source, target)
    table = pq.read_table(target / "a.pq")
    assert table.schema.equals(pq.read_schema(source / "a.pq"))

    def last_bytes(value):
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
        return value if isinstance(value, bytes) else next(filter(None, map(last_bytes, reversed(list(inner)))), None)

    values = table["x"].to_pylist()
    assert values[1] is None
    assert is_purified(last_bytes(values[2]), encoded(2), key)
    assert manifest(target)["counts"]["images"] == (4 if key == "k.1.x" else 2)


def test_rows_without_a_key_do_not_depend_on_their_place(command, source, target):
    images = [encoded(number) for number in range(300)]
    pq.write_table(pa.table({"image": images}), source / "a.parquet")
    pq.write_table(pa.table({"image": images[::-7]}), source / "b.parquet", row_group_size=5)
    command(source, target)
    whole, some = (pq.read_table(target / name)["image"].to_pylist() for name in ("a.parquet", "b.parquet"))
    assert some == whole[::-7]
    assert len(set(whole)) == 300 and not set(whole) & set(images)


def test_the_key_and_the_masks_can_be_named(command, source, target):
    pair = {"bytes": encoded(1), "path": "same.jpg"}
    table = pa.table({"name": ["a", "b"], "image": [pair, pair], "annotation": [pair, pair]})
    pq.write_table(table, source / "a.parquet")
    printed = command(source, target, "--key", "nmae", status=2)
    assert "--key must be one of the columns name, image, annotation" in printed and not target.exists()
    command(source, target, "--key", "name", "--copy", "annotation", "--rename")
    found = pq.read_table(target / "a.parquet")
    assert found["annotation"] == table["annotation"]
    assert found["image"][1]["path"].as_py() == "same.png"
    assert is_purified(found["image"][1]["bytes"].as_py(), encoded(1), "b.image")


def test_a_path_without_bytes_is_followed_only_inside_the_source(command, source, target, tmp_path):
    write_files(tmp_path, {"source/data/near.jpg": encoded(1), "source/top.jpg": encoded(2), "outside.jpg": encoded(3)})
    paths = [
        "near.jpg",
        "top.jpg",
        str(source / "top.jpg"),
        "../../outside.jpg",
        str(tmp_path / "outside.jpg"),
        "no.jpg",
    ]
    pq.write_table(pa.table({"image": pa.array([{"path": path} for path in paths], PAIR)}), source / "data/a.parquet")
    assert "embed the images" in command(source, target, status=1)
    found = pq.read_table(target / "data/a.parquet")["image"].to_pylist()
    assert found[3:] == [None] * 3
    for pair, number in zip(found, (1, 2, 2), strict=False):
        assert is_purified(pair["bytes"], encoded(number), pair["path"])


def test_a_broken_image_in_a_required_column_becomes_empty(command, source, target):
    schema = pa.schema([pa.field("content", pa.binary(), nullable=False)])
    pq.write_table(pa.table([[b"?", encoded(1), encoded(2, size=(40, 40))]], schema=schema), source / "a.parquet")
    command(source, target, "--max-pixels", 1000, status=1)
    values = pq.read_table(target / "a.parquet")["content"].to_pylist()
    assert (values[0], pixels(values[1]).shape, values[2]) == (b"", (16, 20, 3), b"")
    assert [entry["row"] for entry in manifest(target)["failed"]] == [0, 2]


def test_hive_partitions_stay_without_the_old_files_checksums(command, source, target):
    table = pa.table({"id": range(4), "image": [encoded(number) for number in range(4)], "year": [2020, 2021] * 2})
    pq.write_to_dataset(table, source, ["year"], basename_template="000{i}_0")  # as Hive and Athena name them
    write_files(source, {"_SUCCESS": b"", "_metadata": b"PAR1", "year=2020/.0000_0.crc": b"crc"})
    pq.write_metadata(table.schema, source / "_common_metadata")
    pq.write_table(table[:0].drop_columns("year"), source / "year=2020/empty.parquet")
    assert "left out, as hidden or out of date: 1 _metadata, 1 crc" in command(source, target)
    found = pyarrow.dataset.dataset(target, partitioning="hive").to_table().sort_by("id")
    assert found["year"].to_pylist() == [2020, 2021] * 2
    assert is_purified(found["image"][3].as_py(), encoded(3), "3.image")
    assert (target / "_common_metadata").read_bytes() == (source / "_common_metadata").read_bytes()


def test_a_far_date_from_spark_survives(command, source, target):
    table = pa.table({"image": [encoded(1)], "until": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(table, source / "a.parquet", flavor="spark", store_schema=False)
    command(source, target)
    assert pq.read_table(target / "a.parquet", coerce_int96_timestamp_unit="us")["until"] == table["until"]


def test_pictures_in_other_forms_are_copied_and_named(command, source, target):
    table = pa.table({"text": [base64.b64encode(encoded(1)).decode()], "pixels": [[7] * 3072], "label": [1]})
    pq.write_table(table, source / "a.parquet")
    (source / "cut.parquet").write_bytes((source / "a.parquet").read_bytes()[:-9])
    printed = command(source, target, status=1)
    assert "not read: 1 text (as in a.parquet), 1 pixels" in printed
    assert "cut.parquet: the shard was not written" in printed
    assert read_files(target) == {"a.parquet": (source / "a.parquet").read_bytes()}


def test_a_huge_row_group_is_split(command, source, target, monkeypatch):
    monkeypatch.setattr("iwmf.data._parquet._ROW_GROUP_BYTES", 100_000)
    monkeypatch.setattr("iwmf.data._parquet._BATCH_BYTES", 1000)
    pq.write_table(pa.table({"id": range(600), "image": [encoded(0)] * 600}), source / "a.parquet")
    command(source, target)
    file = pq.ParquetFile(target / "a.parquet")
    assert file.num_row_groups > 1 and file.read()["id"].to_pylist() == list(range(600))
