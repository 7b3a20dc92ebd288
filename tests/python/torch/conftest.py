"""iwmf.torch and iwmf.art. These need PyTorch and the toolbox, and nothing else."""

import pytest

torch = pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def images():
    """Two smooth ones with some black and white, of sides that the network must pad."""
    return torch.nn.functional.interpolate(1.4 * torch.rand(2, 3, 3, 4) - 0.2, (11, 14), mode="bilinear").clamp(0, 1)
