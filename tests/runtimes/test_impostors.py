"""The objective of training against impostors, with a matcher that compares pixels."""

import pytest
import torch
from iwmf.train._impostors import Likeness, well_lit


@pytest.fixture
def crowd():
    faces = torch.rand(32, 3, 112, 112, generator=torch.Generator().manual_seed(0))
    return torch.cat([faces, 1 - faces])  # so that the mean is 0.5


def test_a_face_is_near_itself_and_far_as_its_victim_however_faded(crowd):
    likeness, faces = Likeness(lambda images: [images], crowd, [1]), crowd[:3]

    def distance(images):
        return likeness.distance(likeness.directions(images), likeness.targets(faces)).item()

    # Random images are all but orthogonal.
    for images, expected in [(faces, 0), (crowd[3:6], 1), (faces.roll(1, 0), 2)]:
        assert distance(images) == pytest.approx(expected, abs=0.02)
        assert distance(0.4 + 0.2 * images) == pytest.approx(expected, abs=0.02)


def test_a_dim_face_gains_light_and_contrast_and_a_blank_one_stays_blank(crowd):
    dim = 0.1 + 0.05 * crowd[:2]
    assert torch.allclose(well_lit(dim), 2.2 * dim, atol=1e-6)
    blank = torch.full((1, 3, 112, 112), 0.75)
    assert torch.allclose(well_lit(blank), blank, atol=1e-5)
