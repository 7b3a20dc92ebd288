"""The names of files, members and columns: which ones --copy picks, and what --rename makes of them."""

import fnmatch
import posixpath
import re
from collections.abc import Iterable

from .._pictures import type_of_name
from ._encoding import output_type


def matches(name: str, patterns: Iterable[str]) -> bool:
    """A pattern stands for a whole name, a folder on the way to it, or its end from a slash or a dot."""
    return any(
        fnmatch.fnmatchcase(f"/{name.lower()}/", f"*[/.]{pattern.lower().removeprefix('./').strip('./')}/*")
        for pattern in patterns
    )


def field_of(name: str) -> str:
    """What the counts are kept by: jpg for a.JPG, seg.png for a.seg.png, and jpg for a.0001.jpg."""
    found = re.search(r"\.((?:[a-z_][\w-]{0,15}\.)?\w{1,10})$", name.lower())
    return found[1] if found else "(no extension)"


def renamed(name: str, format: str | None) -> str:
    """With the extension of the type that an image of this name is written in."""
    own = type_of_name(name)
    if own is None or (kind := output_type(own, format)) == own:
        return name
    return f"{posixpath.splitext(name)[0]}.{'jpg' if kind == 'JPEG' else kind.lower()}"


def renamed_together(names: list[str], format: str | None, fixed: Iterable[str], taken: set[str]) -> dict[str, str]:
    """Where two would get one name, the old extension stays in it: a.jpg beside a.png becomes a.jpg.png.

    The names in `fixed` stay. `taken` has those given out before, and gains these. It is in lower case, since readers
    of WebDataset and many file systems take a.PNG and a.png for one.
    """
    fixed = set(fixed)
    wanted = {name: name if name in fixed else renamed(name, format) for name in names}
    claims: dict[str, int] = {}
    for new in wanted.values():
        claims[new.lower()] = claims.get(new.lower(), 0) + 1
    result = {}
    for name, new in wanted.items():
        extension = posixpath.splitext(new)[1]
        if new != name and (claims[new.lower()] > 1 or new.lower() in taken):
            new = name + extension
            while new.lower() in claims or new.lower() in taken:
                new += extension
        result[name] = new
        if new != name:
            taken.add(new.lower())
    return result
