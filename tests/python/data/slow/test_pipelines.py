"""iwmf.data.Purify in Ray's map_batches, and a plain Purifier in torchvision."""

import pickle
import subprocess
import sys
from pathlib import Path

from processes import finish, started, write_shards
from shards import encoded, is_purified, read_tar, samples, write_files, write_tar

# In a process of its own, since conda-forge's PyTorch must load its C++ library before a wheel loads the system's.
TORCHVISION = """
import sys, torch, iwmf
from torchvision import datasets, transforms

def loaded(folder, *steps):
    images = datasets.ImageFolder(folder, transforms.Compose([*steps, transforms.ToTensor()]))
    ((batch, labels),) = torch.utils.data.DataLoader(images, batch_size=2, num_workers=1)
    assert (batch.shape, labels.tolist()) == ((2, 3, 16, 20), [0, 1])
    return batch

noisy = loaded(sys.argv[1])
for smoothed in (loaded(sys.argv[1], iwmf.Purifier("iwmf")), loaded(sys.argv[2])):
    assert smoothed.std() < 0.9 * noisy.std()
"""


def test_map_batches_gives_the_command_s_bytes_from_one_model_on_its_own_cpus(command, source, target, tmp_path):
    write_shards(source, 2, 20, (64, 64))
    write_tar(source / "broken.tar", samples(90, 1) | {"00090.jpg": b"?"})
    write_files(tmp_path / "images", {f"{number}.png": encoded(number, "PNG") for number in range(3)})
    with started(sys.executable, Path(__file__).with_name("pipeline.py"), tmp_path, stderr=subprocess.PIPE) as process:
        finish(process)
    found = pickle.loads((tmp_path / "found.pkl").read_bytes())

    command(source, target, status=1)
    expected = read_tar(target / "000.tar") | read_tar(target / "001.tar") | {"00090.jpg": None}
    rows = found["files"]
    assert len(rows) == 41 and all(row["jpg"] == expected[row["__key__"] + ".jpg"] for row in rows)
    assert [row["__key__"] for row in rows if row["jpg_error"]] == ["00090"]
    assert (len({row["opened"] for row in rows}), max(row["threads"] for row in rows)) == (1, 2)
    assert len(found["arrays"]) == 3
    for row in found["arrays"]:
        assert is_purified(row["image"], Path(row["path"]).read_bytes(), row["path"] + ".image")


def test_torchvision_takes_a_plain_purifier_and_reads_the_command_s_folder(command, source, target):
    write_files(source, {"cat/a.jpg": encoded(1), "dog/a.jpg": encoded(2)})
    command(source, target)
    subprocess.run([sys.executable, "-c", TORCHVISION, source, target], check=True)
