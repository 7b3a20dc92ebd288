"""Images and their labels, as people keep them."""

from pathlib import Path

import numpy as np
import pytest
import torch
from iwmf.evaluate import EvaluationError
from iwmf.evaluate._folders import face_files
from iwmf.evaluate._labels import read_labels
from iwmf.evaluate._tasks import Classification
from iwmf.models import open_differentiable
from PIL import Image
from torchvision.datasets import ImageFolder


@pytest.fixture
def model():
    return open_differentiable(torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(48, 3)), (4, 4))


def pictures(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4)).save(folder / name, "PNG")
    return folder


def labels_in(content, tmp_path, *names):
    (table := tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(table, Path("photos"), [Path("photos", name) for name in names]).tolist()


@pytest.mark.parametrize(
    "content",
    [
        "a.png,3\n",
        "file;class\na.png;3\n",
        "a.png\t3\n",
        "a.png 3\n",
        "a.png  3  0.9\n",
        ",file,class\n0,a.png,3.0\n",
        "3,a.png\n",
        "id,width,label\na,224,3\n",
        "\ufeffa.png, 3\r\n\r\na.png,03\r\nb.png,cat\r\n",
        "photos\\a.png,3\r./b.png,4\r",
        "file\tclass\r\n./a.png\t3\r\n".encode("utf-16"),
    ],
)
def test_a_table_as_people_save_one(content, tmp_path):
    assert labels_in(content, tmp_path, "a.png") == [3]


def test_names_that_look_like_other_things(tmp_path):
    assert labels_in('"a, b;c.png",1\nZoë 2.png,2\n', tmp_path, "a, b;c.png", "Zoë 2.png") == [1, 2]
    assert labels_in("my cat.png 1\n", tmp_path, "my cat.png") == [1]
    assert labels_in(",file,y\n0,1.png,5\n1,0.png,6\n", tmp_path, "0.png", "1.png") == [6, 5]
    assert labels_in("x/a.png,1\na.png,2\n", tmp_path, "a.png", "x/a.png") == [2, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a.png,3\na.png,4\n", "a.png is given two classes, 3 and 4"),
        ("b.png,3\n", "no row of the form `a.png,NUMBER`"),
        ("", "no row of the form"),
        ("a.png,\n", "no row of the form"),
        ("a.png,3.5\n", "`3.5` is not a number"),
        ("a.png,-1\n", "`-1` is not a number"),
        (b"\xe9.png,1\n", "UTF-8"),
    ],
)
def test_a_faulty_table_is_named(content, message, tmp_path):
    with pytest.raises(EvaluationError, match=message):
        labels_in(content, tmp_path, "a.png")


def test_class_folders(model, tmp_path):
    def labels(name, *files):
        return Classification(model, pictures(tmp_path / name, *files), Path("folders")).labels.tolist()

    assert (
        labels("sorted", "Dog/a.png", "ant/x/a.png", "cat/a.png", "cat/b.png")
        == ImageFolder(tmp_path / "sorted").targets
    )
    assert labels("numbers", "2/a.png", "00/a.png") == [0, 2]
    with pytest.raises(EvaluationError, match="2 names cannot be put in the order of the model's 3 classes"):
        labels("some", "cat/a.png", "dog/a.png")
    model.class_names = ["dog", "ant", "cat"]
    assert labels("some") == [2, 0]
    with pytest.raises(EvaluationError, match="b.png is in no class's folder"):
        labels("some", "b.png")


def test_arrays(model, tmp_path):
    def task(images, labels):
        np.save(tmp_path / "x.npy", images)
        np.save(tmp_path / "y.npy", labels)
        return Classification(model, tmp_path / "x.npy", tmp_path / "y.npy", slice(1, 3))

    pixels, labels = np.random.default_rng(0).integers(256, size=(4, 8, 6, 3), dtype=np.uint8), np.array([0, 2, 1, 0])
    for found in (task(pixels, labels), task(pixels.transpose(0, 3, 1, 2) / 255, labels[:, None] * 1.0)):
        assert torch.equal(found.images, torch.tensor(pixels[1:3]).permute(0, 3, 1, 2) / 255)
        assert found.labels.tolist() == [2, 1]
    for images, classes, message in [
        (pixels * 1.0, labels, "floating from 0 to 1"),
        (pixels[..., 0], labels, "expected N x 3 x H x W"),
        (pixels, labels[:3], "for each of 4 images"),
        (pixels, labels + 1, "class 3 is past the model's 3"),
    ]:
        with pytest.raises(EvaluationError, match=message):
            task(images, classes)


@pytest.mark.parametrize("pattern", ["{role}/{person}.png", "{person}/{role}.png"])
def test_the_next_person_is_the_impostor_where_none_is_given(tmp_path, pattern):
    def files(role, people):
        return [tmp_path / pattern.format(role=role, person=person) for person in people]

    enrolled, genuine = files("enrolled", "abc"), files("genuine", "abc")
    for file in enrolled + genuine:
        file.parent.mkdir(exist_ok=True)
        Image.new("RGB", (4, 4)).save(file)
    assert face_files(tmp_path) == [enrolled, genuine, files("genuine", "bca")]
