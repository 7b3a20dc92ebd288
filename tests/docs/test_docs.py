"""Every page of the docs opens with an example that runs. tests/docs compiles those in C and C++."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
import toy_faces as toy
from support import ONNX, ROOT

Image = pytest.importorskip("PIL.Image")
PAGES = sorted((ROOT / "docs").glob("*.md"))
NEEDS = {
    "defence": ("torch", "onnx2torch", "matplotlib", "clevercsv"),
    "deploy": ("torch",),
    "evaluation": ("torch", "onnx2torch", "matplotlib", "clevercsv"),
    "training": ("torch", "safetensors"),
    "protect": ("torch",),
}


def examples(page):
    return re.findall(r"```(\w*)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the examples take to be the user's."""
    folder = tmp_path_factory.mktemp("user")
    for shot, kind in enumerate(("enrolled", "genuine")):
        (folder / "people" / kind).mkdir(parents=True)
        for person, photo in enumerate(toy.photos(range(40), shot)):
            Image.fromarray(photo).save(folder / "people" / kind / f"{person}.png")
            if person < 30:
                (folder / "team" / str(person)).mkdir(parents=True, exist_ok=True)
                Image.fromarray(photo).save(folder / "team" / str(person) / f"{kind}.png")
    for name, kind in (("alice.png", "enrolled"), ("probe.png", "genuine")):
        shutil.copy(folder / "people" / kind / "0.png", folder / name)
    face = Image.open(ROOT / "examples/sample/face.png").convert("RGB")
    for name in ("face.png", "face.jpg", "photos/a.jpg", "data/cat/a.png", "scan.png"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        face.save(folder / name)
    (folder / "data/labels.csv").write_text("cat/a.png,0\n")
    np.save(folder / "batch.npy", np.stack([face, face]))
    (folder / "shards").mkdir()
    with tarfile.open(folder / "shards/0.tar", "w") as tar:
        tar.add(folder / "face.png", "a.png")
    shutil.copy(toy.FIXTURES / "matcher.onnx", folder)
    shutil.copy(ONNX / "unet.onnx", folder / "net.onnx")
    return folder


def run(language, code, files, folder):
    commands = {"iwmf-data": "data", "iwmf-evaluate": "evaluate"}
    shell = [f'{name}() {{ "$PYTHON" -m iwmf.{module} "$@"; }}' for name, module in commands.items()]
    shell = "\n".join([*shell, 'purify() { "$IWMF_PURIFY" "$@"; }', code])
    command = [sys.executable, "-c", code] if language == "python" else ["bash", "-ec", shell]
    shutil.copytree(files, folder, dirs_exist_ok=True)
    environment = os.environ | {"PYTHON": sys.executable, "RAY_AUTH_TOKEN": "a-test"}  # or Ray would save one at home
    subprocess.run(command, cwd=folder, env=environment, check=True, timeout=300)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_opens_with_an_example_that_runs(page, files, tmp_path):
    language, code = examples(page)[0]
    assert "\n## " not in page.read_text(encoding="utf-8").partition("```")[0]
    if language in ("c", "cpp"):
        assert f"<openings/{page.stem}.inc>" in (ROOT / "tests/docs/openings.cpp").read_text()
        return
    for module in NEEDS.get(page.stem, ()):
        if not importlib.util.find_spec(module):
            pytest.skip(f"it needs {module}")
    if code.startswith("purify"):
        if "IWMF_PURIFY" not in os.environ:
            pytest.skip("IWMF_PURIFY does not name the command")
        cache = Path(os.environ["IWMF_PURIFY"]).with_name("CMakeCache.txt")
        if ".onnx" in code and not (cache.exists() and "IWMF_WITH_ONNX:BOOL=ON" in cache.read_text()):
            pytest.skip("the command has no ONNX Runtime")
    run(language, code, files, tmp_path)


def test_the_python_in_the_readme_runs(files, tmp_path):
    pytest.importorskip("onnxruntime")
    pytest.importorskip("timm")
    run("python", "".join(code for kind, code in examples(ROOT / "README.md") if kind == "python"), files, tmp_path)
    assert (tmp_path / "clean.png").exists()


def test_the_example_of_your_model_runs(files, tmp_path):
    pytest.importorskip("onnxruntime")
    run(*next(one for one in examples(ROOT / "docs/networks.md") if "open_model(" in one[1]), files, tmp_path)


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings], path
