"""The right class of each image: from a table as people save one, or from class folders."""

import contextlib
import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

import clevercsv.encoding

from .._errors import InputError

LABEL_HEADINGS = {"label", "labels", "class", "target", "class_id", "label_id"}
WHOLE = re.compile(r"(\d+)(?:\.0*)?", re.ASCII)
FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*", re.ASCII)


def class_numbers(names: list[str], known: Sequence[str], classes: int, source: Path) -> list[int]:
    """Numbers mean themselves. Names are the model's own, or else all of its classes, in torchvision's sorted order."""
    if all(numbers := [WHOLE.fullmatch(name) for name in names]):
        return [int(number[1]) for number in numbers if number]
    order = list(known) if set(names) <= set(known) else sorted(set(names))
    if len(order) != classes:
        odd = next(name for name in names if not WHOLE.fullmatch(name))
        raise InputError(
            f"{source}: the class `{odd}` is not a number, and {len(order)} names cannot be put in the order of the "
            f"model's {classes} classes; give the classes' numbers"
        )
    return [order.index(name) for name in names]


def folder_labels(folder: Path, paths: list[Path]) -> list[str]:
    if loose := [path for path in paths if path.parent == folder]:
        raise InputError(f"{loose[0]} is in no class's folder")
    return [path.relative_to(folder).parts[0] for path in paths]


def spellings_of(folder: Path, paths: list[Path]) -> dict[str, Path]:
    """A file's path inside the folder or with it, and, where no other file has it, its name with no folder or type."""
    owners: dict[str, set[Path]] = {}
    for path in paths:
        for short in (path.name, path.stem, path.relative_to(folder).with_suffix("").as_posix()):
            owners.setdefault(short, set()).add(path)
    spellings = {short: min(found) for short, found in owners.items() if len(found) == 1}
    for top in (folder.absolute(), folder, Path(folder.absolute().name), Path()):
        spellings |= {(top / path.relative_to(folder)).as_posix(): path for path in paths}
    return spellings


def read_table(table: Path, files: dict[str, Path]) -> list[list[str]]:
    """Its cells, in rows of one length. Between spaces, a name in `files` stays whole."""
    try:
        text = table.read_text(clevercsv.encoding.get_encoding(table)).removeprefix("\ufeff")
        dialect = clevercsv.Detector().detect(text[:100_000], delimiters=list(",;\t "))
        mark = dialect and dialect.delimiter or ","
        rows = list(csv.reader(io.StringIO(text.replace("\\", "/")), delimiter=mark, skipinitialspace=mark != "\t"))
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"{table}: cannot read it as CSV: {error}") from error
    rows = [[" ".join(row[:-1]), row[-1]] if mark == " " and " ".join(row[:-1]) in files else row for row in rows]
    width = max(map(len, rows), default=0)
    return [[cell.strip().removeprefix("./") for cell in row] + [""] * (width - len(row)) for row in rows if row[1:]]


def table_labels(
    table: Path, heading: str | None, folder: Path, paths: list[Path], known: Sequence[str], classes: int
) -> list[int]:
    """The column that names the most files has the names. The class is in the one other column that can hold it."""
    files = spellings_of(folder, paths)
    rows = read_table(table, files)

    def files_named(place: int) -> tuple[int, int]:
        """Beside 0.png, a column of row numbers names files too, so full names come first."""
        found = {row[place] for row in rows} & files.keys()
        return sum(name.endswith(files[name].name) for name in found), len(found)

    def numbers_in(place: int) -> list[int]:
        given: dict[Path, str] = {}
        for row in named:
            label = str(int(whole[1])) if (whole := WHOLE.fullmatch(row[place])) else row[place]
            if label and given.setdefault(files[row[key]], label) != label:
                raise InputError(f"{table}: {row[key]} is given two classes, {given[files[row[key]]]} and {label}")
        if missing := [path.relative_to(folder).as_posix() for path in paths if path not in given]:
            raise InputError(f"{table}: no row of the form `{missing[0]},NUMBER`")
        return class_numbers([given[path] for path in paths], known, classes, table)

    places = range(len(rows[0]) if rows else 1)
    key = max(places, key=files_named)
    named = [row for row in rows if row[key] in files]
    others = [place for place in places if place != key and any(row[place] for row in named)]
    if not others:
        raise InputError(f"{table}: no row of the form `{paths[0].relative_to(folder).as_posix()},NUMBER`")
    # A title, which may come first, fills fewer cells than the headings.
    above = rows[: rows.index(named[0])]
    headings = next((row for row in above if all(row[place] for place in others[1:]) and any(row[1:])), None)
    titles = {place: headings[place] if headings else str(place + 1) for place in others}
    if heading is None:
        chosen = [place for place in others if titles[place].lower() in LABEL_HEADINGS]
        # pandas writes its index under no heading.
        chosen = chosen or [p for p in others if titles[p] and not any(FRACTION.fullmatch(row[p]) for row in named)]
    else:
        chosen = [place for place in others if heading in (titles[place], str(place + 1))]
    if len(chosen) == 1 or (heading is None and len(others) == 1):
        return numbers_in((chosen or others)[0])
    possible = {}
    for place in chosen:
        with contextlib.suppress(InputError):
            possible[titles[place]] = numbers_in(place)
    if len(possible) == 1 and re.search("label|class|categor", min(possible), re.IGNORECASE):
        return possible[min(possible)]
    listed = ", ".join(f"`{titles[place]}`" for place in chosen or others)
    raise InputError(f"{table}: the class could be in the columns {listed}; say which with --label-column")
