"""Folders, places, flags, and going on after a stop."""

import json
import os
import shutil
import subprocess
import sys

import iwmf
import pytest
from iwmf.data import _cluster, _step
from shards import ROOT, encoded, is_purified, manifest, pixels, read_files, read_tar, samples, write_files, write_tar


def three_shards(source):
    for number in range(3):
        write_tar(source / f"{number}.tar", samples(10 * number, 3))


def test_a_folder_is_read_as_before(command, source, target, datasets):
    images = {f"train/{name}": encoded(number) for number, name in enumerate(["cat/a.jpg", "cat/b.JPEG", "dog/a.jpg"])}
    labels = b"file_name,age\ncat/a.jpg,1\ncat/b.JPEG,2\ndog/a.jpg,3\n"
    write_files(source, {**images, "train/metadata.csv": labels})
    command(source, target)
    rows = datasets.load_dataset(str(target), split="train")
    assert list(rows["age"]) == [1, 2, 3]
    assert all(is_purified(row["image"], data, name) for row, (name, data) in zip(rows, images.items(), strict=True))
    assert [entry.name for entry in target.iterdir() if entry.is_dir()] == ["train"]  # ImageFolder would see a class


def test_labels_arrive_byte_for_byte(command, source, target):
    shutil.copytree(ROOT / "tests/fixtures/data-sets/labelled", source, dirs_exist_ok=True)
    write_files(source, {"caf\udce9.txt": b"P2 51 34 left\n", "GIF.txt": b"GIF89a is old\n", "._a.png": b"\0\5\26\7"})
    (source / "loop").symlink_to(".")
    os.mkfifo(source / "pipe")
    command(source, target)
    before, after = read_files(source), read_files(target)
    assert before.pop("a.png") != after.pop("a.png")
    assert after == before


def test_renamed_files_do_not_collide(command, source, target):
    files = {"a.jpg": encoded(1), "a.png": encoded(2, "PNG"), "b.jpg": encoded(3), "b.jpeg": encoded(4)}
    write_files(source, files | {"c.JPG": encoded(5), "d.jpg": encoded(6), "d.png/e.txt": b""})
    command(source, target, "--rename")
    names = {"a.jpg.png", "a.png", "b.jpeg.png", "b.jpg.png", "c.png", "d.jpg.png", "d.png/e.txt"}
    assert set(read_files(target)) == names
    assert is_purified((target / "a.jpg.png").read_bytes(), files["a.jpg"], "a.jpg")


def test_the_manifest_holds_what_repeats_the_run(command, source, target, tmp_path):
    three_shards(source)
    command(source, target, "--lambda", 0.3, "--preset", "strong", seed=())
    found = manifest(target)
    assert found["settings"] == iwmf.Purifier("iwmf", "strong", lambda_=0.3).settings
    assert (found["finished"], found["counts"]["images"], found["counts"]["shards"]) == (True, 9, 3)
    command(source, tmp_path / "same", "--lambda", 0.3, "--preset", "strong", seed=("--seed", found["seed"]))
    command(source, tmp_path / "fresh", "--lambda", 0.3, "--preset", "strong", seed=())
    assert read_files(tmp_path / "same") == read_files(target) != read_files(tmp_path / "fresh")


def test_the_summary_says_which_scales_were_covered(command, source, target, tmp_path):
    write_files(source, {"large.png": (large := encoded(1, "PNG", (900, 448))), "small.jpg": encoded(2)})
    assert "covered shorter sides of 448 down to 224 pixels; for a model" in command(source, target)
    assert "covered shorter sides of 56 pixels\n" in command(source, tmp_path / "sized", "--size", 56)
    expected = iwmf.Purifier("iwmf", size=56)(pixels(large), seed=7, ids="large.png")
    assert (pixels((tmp_path / "sized/large.png").read_bytes()) == expected).all()


def test_a_stopped_job_goes_on_with_its_seed(command, source, target, tmp_path, monkeypatch):
    three_shards(source)
    array = _step.Step.array

    def stop(step, pixels, key, threads):
        if key == "00021.jpg":
            raise KeyboardInterrupt
        return array(step, pixels, key, threads)

    with monkeypatch.context() as patch:
        patch.setattr(_step.Step, "array", stop)
        assert "run the same command again" in command(source, target, seed=(), status=130)
    assert (list(read_files(target)), manifest(target)["finished"]) == (["0.tar", "1.tar"], False)
    assert "2 of 3 parts are done" in command(source, target, seed=())
    assert command.done == ["2.tar"]
    command(source, tmp_path / "whole", seed=("--seed", manifest(target)["seed"]))
    assert (read_files(target), manifest(target)) == (read_files(tmp_path / "whole"), manifest(tmp_path / "whole"))


def test_only_what_changed_is_done_again(command, source, target):
    three_shards(source)
    write_files(source, {"large.jpg": encoded(1, size=(40, 40))})
    (source / "later.tar").symlink_to("elsewhere")
    command(source, target, "--max-pixels", 1000, status=1)
    command(source, target, "--max-pixels", 1000, status=1)
    assert command.done == ["later.tar"]
    (source / "later.tar").unlink()
    (target / "0.tar").unlink()
    write_tar(source / "1.tar", samples(50, 2))
    command(source, target)
    assert sorted(command.done) == ["0.tar", "1.tar", "large.jpg"]
    assert manifest(target)["counts"]["images"] == 9


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--seed", 8], "seed was 7, and is now 8"),
        (["--window", 7], "window was"),
        (["--method", "ddim"], 'method was "iwmf"'),
        (["--format", "jpg"], "format was null"),
    ],
)
def test_going_on_with_other_settings_is_refused(command, source, target, flags, said):
    three_shards(source)
    command(source, target)
    before = read_files(target), manifest(target)
    assert said in command(source, target, *flags, status=2)
    assert (read_files(target), manifest(target)) == before


def test_so_is_going_on_with_other_weights(command, source, target, tmp_path):
    write_files(source, {"a.png": encoded(1, "PNG", (8, 8))})
    model = shutil.copytree(ROOT / "tests/fixtures/checkpoints/files/pipeline", tmp_path / "model")
    method = ("--method", "one-shot", "--model", model)
    command(source, target, method=method)
    weights = model / "unet/diffusion_pytorch_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert "model's content was" in command(source, target, method=method, status=2)


def test_no_input_and_no_stranger_s_file_is_overwritten(command, source, target, tmp_path):
    three_shards(source)
    (tmp_path / "alias").symlink_to(source)
    for place in (source, tmp_path, tmp_path / "alias"):
        assert "may neither be SOURCE nor hold it" in command(source, place, status=2)
    assert "would replace SOURCE" in command(source / "0.tar", source, status=2)
    assert "exists, and no manifest" in command(source / "0.tar", source / "1.tar", status=2)
    write_files(target, {"mine.txt": b"mine"})
    assert "has files, and no manifest" in command(source, target, status=2)
    assert "is a file" in command(source, target / "mine.txt", status=2)
    command(source / "0.tar", tmp_path / "one")
    assert "source was" in command(source / "1.tar", tmp_path / "one", status=2)


def test_a_target_inside_the_source_is_not_read(command, source):
    three_shards(source)
    command(source, source / "clean")
    command(source, source / "clean")
    assert (command.done, list(read_files(source / "clean"))) == ([], ["0.tar", "1.tar", "2.tar"])


def test_one_shard_may_become_a_file(command, source):
    three_shards(source)
    command(source / "0.tar", source / "clean.tar")
    assert list(read_tar(source / "clean.tar")) == list(samples(0, 3))
    assert json.loads((source / ".clean.tar.iwmf-manifest.json").read_text())["counts"]["images"] == 3
    command(source / "0.tar", source / "clean.tar")
    assert command.done == []


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--eta-b", 1], 2, "--eta-b is not used by method iwmf, which takes --lambda, --window"),
        (["--window", 0], 2, "--window must be between"),
        (["--quality", 90], 2, "--quality needs the format jpg or webp"),
        (["--seed", -1], 2, "whole number"),
        (["--method", ""], 2, "the value is empty"),
        (["--guard", "a.onnx"], 2, "--guard and --calibration need each other"),
        (["--method", "ddim", "--model", "missing.pt"], 1, "missing.pt: there is no such file"),
    ],
)
def test_wrong_usage_is_one_line_and_writes_nothing(command, source, target, flags, status, said):
    three_shards(source)
    printed = command(source, target, *flags, status=status)
    assert said in printed and printed.count("\n") == 1 and not target.exists()


def test_a_source_without_images_is_an_error(command, source, target):
    assert "name the folder, not a pattern" in command(source / "{0..9}.tar", target, status=1)
    assert "has no files" in command(source, target, status=1)
    write_files(source, {"a.txt": b"text"})
    assert "no images were found" in command(source, target, status=1)


def test_the_help_has_every_setting_of_the_registry(command):
    printed = command("a", "b", "--help")
    for method in iwmf._native.methods():
        assert all(f"--{setting.name.replace('_', '-')} " in printed for setting in method.settings)


def test_a_missing_extra_is_named():
    script = "import sys, iwmf.data; sys.modules['pyarrow'] = None; sys.exit(iwmf.data.main())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.endswith("pip install 'iwmf[data]'\n") and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("nodes", "parts", "cpus"),
    [([2], 7, 2), ([64], 1, 64), ([64], 8, 8), ([64] * 9, 5000, 4), ([6], 99, 3), ([4, 16], 1, 4), ([], 9, 1)],
)
def test_few_shards_get_many_cpus_each(nodes, parts, cpus):
    assert _cluster.cpus_for_worker(nodes, parts) == cpus


def test_progress_does_not_count_a_retry_twice():
    board = _cluster.Board()
    for part, images, size in (("a", 90, 900), ("b", 10, 100), ("a", 40, 400)):
        board.post(part, images, size)
    assert board.read() == (50, 500)
