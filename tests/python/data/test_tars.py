"""WebDataset tars, read back by tarfile, GNU tar, webdataset and datasets."""

import subprocess
import tarfile

import pyarrow as pa
import pytest
from shards import encoded, is_purified, manifest, read_files, read_tar, samples, write_tar


def test_webdataset_and_datasets_read_the_output_as_they_read_the_input(command, source, target, datasets):
    import webdataset

    for number in range(2):
        write_tar(source / f"train-{number}.tar", samples(6 * number, 6))
    command(source, target)

    def by_webdataset(folder):
        return webdataset.WebDataset(f"{folder}/train-{{0..1}}.tar", shardshuffle=False).decode("pil")

    def by_datasets(folder):
        return datasets.load_dataset(str(folder), split="train")

    for read in (by_webdataset, by_datasets):
        pairs = list(zip(read(source), read(target), strict=True))
        assert len(pairs) == 12
        for before, after in pairs:
            assert list(before) == list(after)
            assert (before["__key__"], before["json"]) == (after["__key__"], after["json"])
            assert is_purified(after["jpg"], before["jpg"], after["json"]["file"])


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_members_keep_their_order_and_their_headers(command, source, target, format):
    long = "./" + "très long/" * 20 + "x"
    images = {
        "./a/1.left.JPG": encoded(1),
        "./a/1.right.webp": encoded(2, "WEBP"),
        "./a/1.bin": encoded(3),
        f"{long}.jpeg": encoded(4),
        "caf\udce9.png": encoded(5, "PNG"),
    }
    others = {"./a/._1.left.JPG": b"\0\5\26\7", f"{long}.cls": b"3", "empty.txt": b"", "big.wav": bytes(5 << 20)}
    links = {
        "hard.jpg": {"type": tarfile.LNKTYPE, "linkname": "./a/1.left.JPG"},
        "soft.jpg": {"type": tarfile.SYMTYPE, "linkname": f"{long}.jpeg", "pax_headers": {"comment": "kept"}},
    }
    write_tar(source / "a.tar", {"./a": {"type": tarfile.DIRTYPE}, **images, **others, **links}, format=format)
    command(source, target)

    def headers(path):
        with tarfile.open(path) as archive:
            fields = ("name", "type", "linkname", "mode", "mtime", "uid", "uname")
            return [[info.pax_headers.get("comment"), *(getattr(info, field) for field in fields)] for info in archive]

    assert headers(target / "a.tar") == headers(source / "a.tar")
    found = read_tar(target / "a.tar")
    assert all(is_purified(found[name], data, name.removeprefix("./")) for name, data in images.items())
    assert {name: found[name] for name in others} == others
    subprocess.run(["tar", "-xf", "a.tar"], cwd=target, check=True, capture_output=True)
    assert (target / "hard.jpg").read_bytes() == found["./a/1.left.JPG"]


@pytest.mark.parametrize(("name", "mode"), [("a.tgz", "gz"), ("a.TAR.BZ2", "bz2"), ("a.tar.xz", "xz"), ("a", "gz")])
def test_a_compressed_tar_stays_so(command, source, target, name, mode):
    write_tar(source / name, members := samples(0, 2), f"w:{mode}")
    command(source, target)
    with tarfile.open(target / name, f"r:{mode}") as archive:
        assert archive.getnames() == list(members)
        assert is_purified(archive.extractfile("00001.jpg").read(), members["00001.jpg"], "00001.jpg")


def test_so_does_one_in_zstandard(command, source, target, tmp_path):
    write_tar(tmp_path / "a.tar", members := samples(0, 2))
    with pa.output_stream(source / "a.tar.zst") as file:
        file.write((tmp_path / "a.tar").read_bytes())
    command(source, target)
    (tmp_path / "b.tar").write_bytes(pa.input_stream(target / "a.tar.zst").read())
    assert is_purified(read_tar(tmp_path / "b.tar")["00001.jpg"], members["00001.jpg"], "00001.jpg")


def test_bytes_depend_on_the_key_alone(command, source, target, tmp_path):
    members = samples(0, 9)
    write_tar(source / "whole.tar", members)
    write_tar(source / "backwards.tar", dict(reversed(samples(3, 4).items())))
    command(source, target, "--worker-cpus", 3)
    command(source, tmp_path / "alone", "--worker-cpus", 1)
    assert read_files(target) == read_files(tmp_path / "alone")
    assert read_tar(target / "backwards.tar").items() <= read_tar(target / "whole.tar").items()


def test_a_sample_with_a_broken_image_is_left_out_and_listed(command, source, target):
    members = samples(0, 4) | {"00001.jpg": encoded(1)[:-80], "00002.jpg": b"<html>404</html>"}
    write_tar(source / "a.tar", members | {"link.jpg": {"type": tarfile.LNKTYPE, "linkname": "00001.jpg"}})
    assert "a.tar: 00002.jpg: it is not an image" in command(source, target, status=1)
    with tarfile.open(target / "a.tar") as archive:
        assert archive.getnames() == ["00000.jpg", "00000.json", "00003.jpg", "00003.json"]
    found = manifest(target)
    assert [entry["member"] for entry in found["failed"]] == ["00001.jpg", "00002.jpg", "link.jpg"]
    assert found["failed"][0]["left_out"] == ["00001.jpg", "00001.json"]
    assert found["counts"] == {"images": 2, "failed": 3, "records": 2, "shards": 1, "other_files": 0}


def test_frames_that_share_the_start_of_their_names_are_not_one_sample(command, source, target):
    frames = {f"frame.{number:03}.jpg": encoded(0) for number in range(70)}
    write_tar(source / "a.tar", frames | {"frame.003.jpg": b""})
    command(source, target, status=1)
    assert len(read_tar(target / "a.tar")) == 69


def test_a_damaged_tar_is_not_written_and_the_others_are(command, source, target):
    write_tar(source / "good.tar", samples(0, 3))
    write_tar(source / "sum.tgz", samples(0, 3), "w:gz")
    whole, packed = (source / "good.tar").read_bytes(), (source / "sum.tgz").read_bytes()
    header = whole.index(b"00001.jpg\0")
    damaged = {
        "cut-in-header.tar": whole[: header + 100],
        "cut-in-member.tar": whole[: header + 600],
        "header.tar": whole[:header] + b"X" + whole[header + 1 :],
        "nothing.tar": b"",
        "pointer.tar": b"version https://git-lfs.github.com/spec/v1\n",
        "sum.tgz": packed[:-8] + bytes(8),
    }
    for name, data in damaged.items():
        (source / name).write_bytes(data)
    (source / "joined.tar").write_bytes(whole + whole)
    assert "git lfs pull" in command(source, target, status=1)
    assert [entry["file"] for entry in manifest(target)["failed"]] == list(damaged)
    assert list(read_files(target)) == ["good.tar", "joined.tar"]
    with tarfile.open(target / "joined.tar") as archive:
        assert len(archive.getnames()) == 12


@pytest.mark.parametrize(
    ("names", "lost"),
    [
        ([f"2024.06.{day:02}.png" for day in range(1, 31)], 1),
        (["2024.06.01.png", "2024.06.01.json", "2024.06.02.png", "2024.06.02.json"], 2),
        (["cat.1.jpg", "cat.2.jpg", "dog.1.jpg", "dog.2.jpg"], 1),
        (["ada.byron.png", "ada.lovelace.png", "alan.turing.png"], 1),
        (["scan.001", "scan.002"], 1),
        (["1.left.png", "1.right.png", "2.left.png", "2.right.png"], 2),
        (["1.0.png", "1.1.png", "1.json", "2.0.png", "2.json"], 3),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else None,
)
def test_a_broken_image_takes_only_its_own_sample_with_it(command, source, target, names, lost):
    members = {name: b"{}" if name.endswith("json") else encoded(0, "PNG") for name in names}
    write_tar(source / "a.tar", members | {names[0]: members[names[0]][:90]})
    printed = command(source, target, status=1)
    assert list(read_tar(target / "a.tar")) == names[lost:]
    assert all(name in printed for name in names[:lost])


def test_renamed_members_do_not_collide(command, source, target):
    members = {"1.jpg": encoded(1), "1.PNG": encoded(2, "PNG"), "2.left.JPG": encoded(3), "3.gif": encoded(4, "GIF")}
    write_tar(source / "a.tar", members | {"4.jpg": {"type": tarfile.LNKTYPE, "linkname": "2.left.JPG"}})
    command(source, target, "--rename", "--purify", "gif")
    with tarfile.open(target / "a.tar") as archive:
        assert archive.getnames() == ["1.jpg.png", "1.PNG", "2.left.png", "3.png", "4.png"]
        assert is_purified(archive.extractfile("4.png").read(), encoded(3), "2.left.JPG")
