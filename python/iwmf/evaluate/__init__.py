"""The command `iwmf-evaluate`, which attacks a model behind each defence. `main` reads `sys.argv`."""

from ._command import main

__all__ = ["main"]
