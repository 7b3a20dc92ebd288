from pathlib import Path

from setuptools import setup

# The iwmf of this checkout, never a package of that name from an index. pyproject.toml cannot hold a relative path.
setup(install_requires=[f"iwmf[evaluate] @ {Path(__file__).resolve().parents[2].as_uri()}"])
