"""Models by their Hugging Face names. The library picks the files, and huggingface_hub fetches and caches them."""

import os
import re
from pathlib import Path

from . import _native
from ._errors import Error, FileError, needing_extra

_FILE_ENDINGS = (".bin", ".ckpt", ".flashpack", ".json", ".onnx", ".pt", ".pth", ".safetensors")


def is_hub_name(name: str) -> bool:
    """OWNER/MODEL or OWNER/MODEL@REVISION, unless it is on disk or ends as a file of weights does."""
    named = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@\S+)?", name, re.ASCII)
    return bool(named) and not os.path.lexists(name) and not name.lower().endswith(_FILE_ENDINGS)


def fetch_model(name: str, variant: str) -> Path:
    """The model's folder in the cache."""
    with needing_extra("hub", f"{name} is not on disk, and fetching it from Hugging Face"):
        import huggingface_hub as hub

    repository, _, revision = name.partition("@")
    try:
        # This pins the commit, and finds it in the cache when there is no connection.
        snapshot = Path(hub.snapshot_download(repository, revision=revision or None, allow_patterns=["*config.json"]))
        try:
            files = hub.list_repo_files(repository, revision=snapshot.name)
        except Exception:  # offline, in one of many ways: what is cached may be enough
            files = [file.relative_to(snapshot).as_posix() for file in snapshot.rglob("*") if file.is_file()]
        return _native.fetch_model_files(
            files, variant, lambda file: hub.hf_hub_download(repository, file, revision=snapshot.name)
        )
    except Error as error:
        raise type(error)(f"{name}: {error}") from None
    except Exception as error:
        reason = " ".join(str(error).split())
        raise FileError(f"{name} is not on disk, and could not be fetched from Hugging Face: {reason}") from error
