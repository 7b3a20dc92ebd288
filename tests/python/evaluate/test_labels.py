"""Images and their labels, as people keep them."""

from pathlib import Path

import numpy as np
import pytest
import torch
from iwmf import InputError
from iwmf.evaluate._data import face_files, labelled_images
from iwmf.evaluate._labels import table_labels
from iwmf.evaluate._tasks import task_of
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


def labels_in(content, tmp_path, *names, column=None):
    (table := tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
    return table_labels(table, column, Path("photos"), [Path("photos", name) for name in names], (), 1000)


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
        "file,id,labels\na.png,1,3\n",
        "My labels,,\nfile,id,label\na.png,1,3\n",
        "My labels, final\n\nfile;id;label\na.png;1;3\nb.png;2;4\n",
        "file;score;y\na.png;0,5;3\n",
        "file,imagenet_class,author\na.png,3,Ann Lee\n",
        "Café.png,1\r\na.png,3\r\n".encode("cp1252"),
        "id,width,label\na,224,3\n",
        "\ufeffa.png, 3\r\n\r\na.png,03\r\nb.png,cat\r\n",
        "photos\\a.png,3\r./b.png,4\r",
        "file\tclass\r\n./a.png\t3\r\n".encode("utf-16"),
    ],
)
def test_a_table_as_people_save_one(content, tmp_path):
    assert labels_in(content, tmp_path, "a.png") == [3]


def test_the_column_can_be_named(tmp_path):
    assert labels_in("file,fold,y\na.png,1,11\n", tmp_path, "a.png", column="y") == [11]
    assert labels_in("a.png,1,11\n", tmp_path, "a.png", column="3") == [11]
    with pytest.raises(InputError, match="columns `y`"):
        labels_in("file,y\na.png,1\n", tmp_path, "a.png", column="z")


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
        ("file,fold,category_id\na.png,1,11\n", "columns `fold`, `category_id`; say which"),
        ("file,x1,TrueLabel\na.png,1,11\n", "columns `x1`, `TrueLabel`"),
        ("file,fold,species\na.png,1,cat\n", "columns `fold`, `species`"),
        ("file,label,target\na.png,1,11\n", "columns `label`, `target`"),
        ("a.png,1,11\n", "columns `2`, `3`"),
    ],
)
def test_a_faulty_table_is_named(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        labels_in(content, tmp_path, "a.png")


def test_class_folders(model, tmp_path):
    def labels(name, *files):
        return labelled_images(model, pictures(tmp_path / name, *files), Path("folders"), None, slice(None), [])[1]

    assert (
        labels("sorted", "Dog/a.png", "ant/x/a.png", "cat/a.png", "cat/b.png")
        == ImageFolder(tmp_path / "sorted").targets
    )
    assert labels("numbers", "2/a.png", "00/a.png", ".ipynb_checkpoints/a.png", "2/.cache/a.png") == [0, 2]
    with pytest.raises(InputError, match="2 names cannot be put in the order of the model's 3 classes"):
        labels("some", "cat/a.png", "dog/a.png")
    model.class_names = ["dog", "ant", "cat"]
    assert labels("some") == [2, 0]
    with pytest.raises(InputError, match="b.png is in no class's folder"):
        labels("some", "b.png")


def test_arrays(model, tmp_path):
    def task(images, labels):
        np.save(tmp_path / "x.npy", images)
        np.save(tmp_path / "y.npy", labels)
        return task_of(
            "classification",
            model,
            labelled_images(model, tmp_path / "x.npy", tmp_path / "y.npy", None, slice(1, 3), []),
            0,
        )

    pixels, labels = np.random.default_rng(0).integers(256, size=(4, 8, 6, 3), dtype=np.uint8), np.array([0, 2, 1, 0])
    for found in (task(pixels, labels), task(pixels.transpose(0, 3, 1, 2) / 255, labels[:, None] * 1.0)):
        assert torch.equal(found.images, torch.tensor(pixels[1:3]).permute(0, 3, 1, 2) / 255)
        assert found.labels.tolist() == [2, 1]
    for images, classes, message in [
        (pixels * 1.0, labels, "floating from 0 to 1"),
        (pixels[..., 0], labels, "expected N x 3 x H x W"),
        (pixels, labels[:3], "for each of 4 images"),
        (pixels, labels + 1, "label 3 is past the model's 3"),
    ]:
        with pytest.raises(InputError, match=message):
            task(images, classes)


@pytest.mark.parametrize("pattern", ["{role}/{person}.png", "{person}/{role}.png"])
def test_faces_by_role_or_by_person(tmp_path, pattern):
    def files(role, people):
        return [tmp_path / pattern.format(role=role, person=person) for person in people]

    enrolled, genuine = files("enrolled", "abc"), files("genuine", "abc")
    for file in enrolled + genuine:
        file.parent.mkdir(exist_ok=True)
        Image.new("RGB", (4, 4)).save(file)
    assert face_files(tmp_path, slice(None), []) == [enrolled, genuine]


def test_the_next_person_is_the_impostor_where_none_is_given(model):
    enrolled, genuine = torch.randint(256, (2, 3, 3, 4, 4)) / 255
    assert torch.equal(task_of("impersonation", model, [enrolled, genuine], 0.1).images, genuine[[1, 2, 0]])
