"""A few steps of each trainer, from a folder of faces to a model that the library runs."""

import subprocess
import sys

import iwmf
import iwmf.train
import numpy as np
import pytest
import torch
from iwmf.torch._patch_unet import builtin_unet
from iwmf.train._images import read_faces, read_folder
from iwmf.train._run import Run, descend
from PIL import Image

TINY = "--widths 8 16 --steps"


@pytest.fixture
def faces(face, tmp_path):
    (tmp_path / "faces").mkdir()
    for shift in range(6):
        pixels = np.roll(face, 2 * shift, shift % 2) * (255 - 20 * shift)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "faces" / f"{shift}.png")
    return tmp_path / "faces"


@pytest.fixture
def train(faces, tmp_path, monkeypatch):
    def run(what, options, output=tmp_path / "model"):
        monkeypatch.setattr(sys, "argv", ["iwmf-train", what, str(faces), "-o", str(output), *options.split()])
        iwmf.train.main()
        return output

    return run


def error(face, *method, **settings):
    return np.sqrt(np.square(iwmf.Purifier(*method, **settings)(face, seed=5) - face).mean())


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.slow
def test_avae_improves_as_its_training_goes_on(train, face):
    runs = ("--pixel-steps 1 --steps 0", "--pixel-steps 60 --steps 2")
    first, second = (error(face, "avae", model=train("avae", options)) for options in runs)
    assert second < 0.85 * first


@pytest.mark.parametrize("reward", ["", "--reinforce 4"])
def test_pin_keeps_a_face_of_its_own_folder(train, face, reward):
    model = train("pin", f"--colour --denoiser-steps 2 --steps 3 --batch 4 {reward}")
    assert error(face, "pin", model=model, agent="top") < 1e-3 and error(face, "iwmf,pin", model=model) < 0.3


def test_pin_keeps_its_eigenfaces_when_it_goes_on(train):
    before = contents(train("pin", "--side 32 --denoiser-steps 1 --steps 1"))
    after = contents(train("pin", "--side 32 --denoiser-steps 1 --steps 3 --seed 1"))
    assert {name for name in before if before[name] != after[name]} == {"agent.onnx", "checkpoint.pt"}


def test_a_diffusion_model_learns_to_denoise(train, face, tmp_path):
    first = error(face, "one-shot", model=train("diffusion", f"{TINY} 1"), sigma=0.1)
    model = train("diffusion", f"{TINY} 30 --rate 0.02")
    assert error(face, "one-shot", model=model, sigma=0.1) < 0.8 * first
    for start in (model, "builtin"):
        more = train("diffusion", f"--start {start} --steps 1", tmp_path / f"from-{start == model}")
        assert 0 < abs(error(face, model=more) - error(face, model=start)) < 0.005


def test_a_step_in_bfloat16_goes_the_same_way_and_keeps_float32_weights(train, tmp_path):
    gradients = []
    for name, flag in (("exact", ""), ("narrow", "--bfloat16")):
        folder = train("diffusion", f"--start builtin --steps 2 {flag}", tmp_path / name)
        _, average, optimiser = torch.load(folder / "checkpoint.pt")["parts"]
        assert all(weight.dtype == torch.float32 for weight in average.values())
        gradients.append(torch.cat([state["mean"].flatten() for state in optimiser["state"].values()]))
    assert not torch.equal(*gradients) and torch.cosine_similarity(*gradients, 0) > 0.9


def test_no_folder_is_overwritten_or_resumed_for_another_run(train, faces):
    before = contents(model := train("diffusion", f"{TINY} 1"))
    for what, options, message in [
        ("diffusion", "--widths 8 8 --steps 2", "differs in its network"),
        ("diffusion", "--start builtin --steps 2", "differs in its network"),
        ("pin", "--side 32", "of another trainer"),
    ]:
        with pytest.raises(SystemExit, match=message):
            train(what, options)
    (faces / "0.png").unlink()
    with pytest.raises(SystemExit, match="differs in its images"):
        train("diffusion", f"{TINY} 2")
    assert contents(model) == before
    (model / "checkpoint.pt").write_bytes(before["checkpoint.pt"][:1000])
    with pytest.raises(SystemExit, match="is damaged"):
        train("diffusion", f"{TINY} 2")
    (model / "checkpoint.pt").unlink()
    for what in ("diffusion", "avae", "pin"):
        with pytest.raises(SystemExit, match="not empty"):
            train(what, "--steps 1")


def test_what_cannot_be_trained_is_refused(train, tmp_path):
    scheduler = (start := train("diffusion", f"{TINY} 1")) / "scheduler_config.json"
    config = scheduler.read_text()
    for usual, other in (("linear", "squaredcos_cap_v2"), ("epsilon", "v_prediction")):
        scheduler.write_text(config.replace(usual, other))
        with pytest.raises(SystemExit, match="on the linear schedule"):
            train("diffusion", f"--start {start}", tmp_path / "new")
    for options, message in (("--widths 7", "multiples of 8"), ("--steps 0", "above 0")):
        with pytest.raises(SystemExit, match=message):
            train("diffusion", options, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_run_goes_on_at_the_rate_given_and_keeps_its_checkpoint_if_it_diverges(tmp_path):
    def weight_after(steps, rate):
        run, layer = Run(tmp_path, 0), torch.nn.Linear(1, 1, bias=False)
        optimiser = torch.optim.SGD([torch.nn.init.zeros_(layer.weight)])
        run.train(lambda _: descend(optimiser, 2 * layer.weight.sum(), rate), [layer, optimiser], steps, "steps")
        return layer.weight.item()

    assert weight_after(3, 1) == -6 and weight_after(5, 10) == -46
    for steps in (6, 9):
        with pytest.raises(iwmf.ModelError, match="diverged"):
            weight_after(steps, 3e38)
    assert weight_after(6, 1) == -48


def test_images_are_read_as_a_viewer_shows_them(tmp_path):
    levels = np.random.default_rng(0).integers(256, size=(8, 8), dtype=np.uint16)
    (exif := Image.Exif())[0x112] = 6
    Image.fromarray(257 * np.rot90(levels)).save(tmp_path / "a.png", exif=exif)
    (tmp_path / ".ipynb_checkpoints").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / ".ipynb_checkpoints/a-checkpoint.png")
    [image] = read_folder(tmp_path)
    assert np.array_equal(np.asarray(image)[..., 1], levels)
    assert np.array_equal(read_faces(tmp_path, 8)[:, 1], [levels, levels[:, ::-1]])


@pytest.mark.slow
def test_the_built_in_networks_recipe_trains_and_refines(root, train, faces, face, tmp_path):
    pytest.importorskip("face_recognition_models")

    def recipe(name, *options):
        script = root / "python/tools/train_builtin.py"
        command = [sys.executable, script, "--faces", faces, "--photos", faces, "-o", tmp_path / name, *options]
        subprocess.run(command, check=True)
        return tmp_path / name

    first = recipe("first", "--minutes", "0.4")
    # Hardening costs restoration here, and a faster machine does more of it: the built-in network leaves 0.7.
    assert error(face, "one-shot", model=first, sigma=0.06) < 0.75 * 0.06
    for start in (first, train("diffusion", f"{TINY} 1")):
        refined = recipe(f"after-{start.name}", "--minutes", "0.2", "--start", start)
        assert error(face, model=refined, preset="strong") < error(face, model=start, preset="strong")
    student = recipe("student", "--minutes", "0.2", "--student", "fast")
    assert error(face, "one-shot", model=student, sigma=0.06) < 0.06


@pytest.mark.parametrize("name", ["teacher", "balanced", "fast"])
def test_embedding_a_built_in_network_gives_its_header(name, root, tmp_path):
    builtin_unet(iwmf._native.Student.__members__.get(name)).save(tmp_path)
    header = tmp_path / f"{name}.hpp"
    subprocess.run([sys.executable, root / "python/tools/embed_weights.py", tmp_path, header], check=True)
    assert header.read_bytes() == (root / "include/iwmf/networks/weights" / header.name).read_bytes()
