"""`iwmf-export`."""

import sys

from .._errors import MissingExtraError, needing_extra


def main() -> None:
    try:
        with needing_extra("export,onnx", "iwmf-export"):
            from . import _export
    except MissingExtraError as error:
        sys.exit(str(error))
    _export.main()


if __name__ == "__main__":
    main()
