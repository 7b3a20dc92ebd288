"""iwmf.data.Purify on each kind of batch, and a plain Purifier in other libraries' pipelines."""

import pickle

import iwmf
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from shards import encoded, is_purified, pixels

IMAGES = [encoded(1), None, b"broken", encoded(2)]


@pytest.mark.parametrize(
    "make",
    [lambda rows: {name: np.array(values, object) for name, values in rows.items()}, pd.DataFrame, pa.table],
    ids=["numpy", "pandas", "pyarrow"],
)
def test_a_batch_comes_back_in_its_own_form(make):
    batch = make({"__key__": list("abcd"), "jpg": IMAGES})
    step = pickle.loads(pickle.dumps(iwmf.data.Purify("jpg", method="iwmf", seed=7)))
    result = step(batch)
    assert type(result) is type(batch) and pa.table(batch)["jpg"].to_pylist() == IMAGES
    rows = pa.table(result).to_pydict()
    assert rows["jpg"][1:3] == [None, None] and is_purified(rows["jpg"][3], IMAGES[3], "d.jpg")
    assert rows["jpg_error"] == [None, None, "it is not an image of a known type", None]


def test_pairs_and_arrays_of_pixels_are_taken_too():
    step = iwmf.data.Purify(key="n", purifier=iwmf.Purifier("iwmf"), seed=7)
    pairs = np.array([{"bytes": encoded(1), "path": "a.jpg"}, {"bytes": None, "path": "b.jpg"}])
    result = step({"image": pairs, "n": np.arange(2)})
    assert is_purified(result["image"][0]["bytes"], encoded(1), "0.image")
    assert (result["image"][1], result["image_error"][1]) == (None, "it has no bytes, only the path b.jpg")

    stacked = np.stack([pixels(encoded(number)) for number in range(2)])
    result = step({"image": stacked, "n": np.arange(2)})["image"]
    assert result.shape == stacked.shape and is_purified(result[1], stacked[1], "1.image")
    ragged = np.fromiter([stacked[0], stacked[1][:9], stacked[0] * 1.0], object)
    result = step({"image": ragged, "n": np.arange(3)})
    assert is_purified(result["image"][1], ragged[1], "1.image") and result["image"][2] is None


def test_a_wrong_column_is_not_passed_through():
    step = iwmf.data.Purify(method="iwmf")
    with pytest.raises(iwmf.SettingError, match="column must be one of jpg"):
        step({"jpg": np.array(IMAGES, object)})
    with pytest.raises(iwmf.InputError, match="must hold image files or arrays"):
        step({"image": np.array(["a.jpg"])})
    with pytest.raises(iwmf.SettingError, match="only one of"):
        iwmf.data.Purify(purifier=iwmf.Purifier("iwmf"), window=3)


def test_a_plain_purifier_works_in_datasets_map(datasets):
    rows = {"image": [{"bytes": encoded(number), "path": None} for number in range(3)]}
    dataset = datasets.Dataset.from_dict(rows).cast_column("image", datasets.Image())
    purify = iwmf.Purifier("iwmf")
    clean = dataset.map(
        lambda batch, ids: {"image": purify(batch["image"], seed=7, ids=ids, threads=1)},
        batched=True,
        with_indices=True,
    )
    assert is_purified(clean[2]["image"], encoded(2), 2)
