"""Rewrites a Parquet file as a stream, with its schema, metadata and row groups."""

import collections
import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ._columns import Columns, has_bytes, row_keys
from ._step import Options, Result, Step
from ._tally import Tally

_BATCH_BYTES = 16 << 20
_ROW_GROUP_BYTES = 128 << 20  # a larger one is split, since it is held in memory until it is written


def open_parquet(source: Any) -> Any:
    reader = functools.partial(pq.ParquetFile, source, buffer_size=1 << 20, pre_buffer=False)
    file = reader()
    # Spark's timestamps are read as nanoseconds, in which a date such as 9999-12-31 overflows without a word.
    if stamps := [column.path for column in file.schema if column.physical_type == "INT96"]:
        coarser = reader(coerce_int96_timestamp_unit="us")
        expected = coarser.read(stamps)
        return file if file.read(stamps).cast(expected.schema, safe=False).equals(expected) else coarser
    return file


def values_in_table(source: Any) -> Iterator[tuple[bytes, str]]:
    """Every binary value, with its column."""

    def leaves(value: Any) -> Iterator[bytes]:
        if isinstance(value, bytes):
            yield value
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
            yield from leaves(inner)

    file = open_parquet(source)
    names = [field.name for field in file.schema_arrow if has_bytes(field.type)]
    for batch in file.iter_batches(16, columns=names, use_threads=False) if names else ():
        yield from ((value, name) for name, column in batch.to_pydict().items() for value in leaves(column))


def _declared_images(feature: Any, column: str = "") -> Iterator[str]:
    """Of Hugging Face's features."""
    if isinstance(feature, list):
        yield from (found for item in feature for found in _declared_images(item, column))
    elif isinstance(feature, dict) and isinstance(feature.get("_type"), str):
        yield from [column] if feature["_type"] == "Image" else _declared_images(feature.get("feature"), column)
    elif isinstance(feature, dict):
        for name, inner in feature.items():
            yield from _declared_images(inner, f"{column}.{name}" if column else name)


def _writer_options(file: Any, added: list[Any]) -> dict[str, Any]:
    columns = [file.schema.column(i) for i in range(len(file.schema))]
    chunks = [file.metadata.row_group(0).column(i) for i in range(len(columns))] if file.num_row_groups else []
    # A dictionary of images, or the least and the greatest of them, would only take time.
    plain = [c.path for c in columns if c.physical_type != "BYTE_ARRAY" or c.logical_type.type != "NONE"]
    codecs = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "LZ4_HADOOP": "LZ4", "UNKNOWN": "LZ4"}
    return {
        "compression": {chunk.path_in_schema: codecs.get(chunk.compression, chunk.compression) for chunk in chunks},
        "use_dictionary": plain,
        "write_statistics": plain + [field.name for field in added],
        "write_page_index": any(chunk.has_offset_index for chunk in chunks),
        "write_batch_size": 16,  # a page can only end after a batch
        "use_compliant_nested_type": False,  # so the items of lists keep their name
        "use_deprecated_int96_timestamps": any(column.physical_type == "INT96" for column in columns),
    }


def verdict_columns(options: Options, rows: list[list[Result]]) -> dict[str, Any]:
    verdicts = [options.verdict_of(row) for row in rows]
    return {
        field.name: pa.array([one[field.name] for one in verdicts], field.type) for field in options.verdict_fields()
    }


class ParquetShard:
    def __init__(self, step: Step, name: str, tally: Tally, source: Any, read_path: Callable[[str], bytes]) -> None:
        self._options, self._name, self._tally = step.options, name, tally
        self._file = open_parquet(source)
        self._schema = self._file.schema_arrow
        features = json.loads((self._schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features")
        self._columns = Columns(step, _declared_images(features), read_path)
        self._rows = 0

    def can_hold_images(self) -> bool:
        """If not, it is to be copied, and its first rows are searched for pictures in another form."""
        if any(has_bytes(field.type) for field in self._schema):
            return True
        for batch in self._batches(0) if self._file.num_row_groups else ():
            for array, field in zip(batch.columns, batch.schema, strict=True):
                self._column(array, field, None)
            break
        return False

    def rewrite(self, target: Any, advance: Callable[[float], None]) -> None:
        for field in (added := self._options.verdict_fields()):
            if field.name in self._schema.names:
                raise ValueError(f"it has a column {field.name} already, where the guard's verdict would go")
            self._schema = self._schema.append(field)
        with pq.ParquetWriter(target, self._schema, **_writer_options(self._file, added)) as writer:
            written = {b"ARROW:schema", *(self._schema.metadata or ())}
            if others := {k: v for k, v in (self._file.metadata.metadata or {}).items() if k not in written}:
                writer.add_key_value_metadata(others)
            for group in range(self._file.num_row_groups):
                held, size, end = [], 0, self._rows + self._file.metadata.row_group(group).num_rows
                for batch in self._batches(group):
                    held.append(self._purify(batch))
                    size += held[-1].get_total_buffer_size()
                    advance(self._rows / self._file.metadata.num_rows)
                    if size >= _ROW_GROUP_BYTES or self._rows == end:
                        table = pa.Table.from_batches(held)
                        writer.write_table(table, row_group_size=len(table))
                        held, size = [], 0

    def _batches(self, group: int) -> Any:
        sizes = self._file.metadata.row_group(group)
        rows = min(max(_BATCH_BYTES * sizes.num_rows // max(sizes.total_byte_size, 1), 16), 1024)
        return self._file.iter_batches(rows, [group], use_threads=False) if sizes.num_rows else ()

    def _column(self, array: Any, field: Any, keys: list[Any] | None) -> Any:
        array = self._columns.purify(array, field, keys)
        for topic, column, count in self._columns.passed:
            self._tally.note(topic, column, self._name, count)
        return array

    def _purify(self, batch: Any) -> Any:
        keys = row_keys(batch.schema.names, lambda name: batch[name].to_pylist(), self._options.key)
        arrays = []
        results: dict[int, list[Result]] = collections.defaultdict(list)
        for array, field in zip(batch.columns, batch.schema, strict=True):
            arrays.append(self._column(array, field, keys))
            for found in self._columns.found:
                results[found.row].append(found.result)
                if found.result.error:
                    place = {"row": self._rows + found.row, "column": found.column, "key": found.key}
                    self._tally.fail(self._name, found.result.error, **place)
                else:
                    self._tally.image(found.result, found.column, self._name)
        arrays += verdict_columns(self._options, [results[row] for row in range(len(batch))]).values()
        self._rows += len(batch)
        self._tally.count("records", len(batch))
        return pa.RecordBatch.from_arrays(arrays, schema=self._schema)
