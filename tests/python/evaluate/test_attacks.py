"""Each attack on an undefended model, against a closed form or another author's code."""

import numpy as np
import pytest
import torch
from art.attacks import evasion
from art.estimators.classification import PyTorchClassifier
from iwmf.evaluate._attack import Attack, parse_attacks
from iwmf.evaluate._autoattack import auto_attack
from iwmf.evaluate._blind_attacks import attack_blindly, attack_cases
from iwmf.evaluate._defences import make_defence
from iwmf.evaluate._filters import Defence
from iwmf.evaluate._knowing_attacks import attack_knowingly
from iwmf.evaluate._models import Model
from iwmf.evaluate._square import search_squares
from iwmf.evaluate._tasks import Classification
from iwmf_evaluate.blind_attacks import OneCase, square
from pyautoattack.square import SquareAttack
from scipy.ndimage import gaussian_filter
from torch import nn

SHAPE = (3, 16, 16)


def task_of(network, count):
    images = nn.functional.interpolate(torch.rand(count, 3, 4, 4), SHAPE[1:]) * 0.6 + 0.2
    return Classification(Model(network, SHAPE[1:], [0.5], [0.1], bgr=False), images, None)


@pytest.fixture
def task():
    return task_of(nn.Sequential(nn.Conv2d(3, 8, 4, 2), nn.ReLU(), nn.Flatten(), nn.Linear(392, 10)), 24)


def margins(task, images):
    return task.margins(task.model.outputs(images), torch.arange(len(images)), 0)


def gain(task, images):
    return float((margins(task, images) - margins(task, task.images[: len(images)])).mean())


def budget(attack):
    return {"norm": np.inf if attack.norm == "linf" else 2, "eps": attack.epsilon}


@pytest.mark.parametrize("size", ["linf:4", "l2:0.5"])
@pytest.mark.parametrize("kind", ["fgsm", "pgd", "apgd", "exact", "bpda"])
def test_gradient_attacks_match_the_toolbox(kind, size, task):
    attack, cases = Attack.parse(f"{kind}:{size}"), torch.arange(24)
    model = PyTorchClassifier(task.model, nn.CrossEntropyLoss(), SHAPE, 10, clip_values=(0, 1), device_type="cpu")
    peer = evasion.ProjectedGradientDescent(model, **budget(attack), eps_step=attack.epsilon / 8, max_iter=20)
    peer = evasion.FastGradientMethod(model, **budget(attack)) if kind == "fgsm" else peer
    theirs = attack.in_8_bits(torch.tensor(peer.generate(task.images.numpy(), task.labels.numpy())), task.images)
    knows = kind in ("exact", "bpda")
    ours = attack_knowingly(attack, task, 24, Defence(), 1)[0] if knows else attack_blindly(attack, task, 24, 0)
    rises = [(task.loss(x, cases) - task.loss(task.images, cases)).mean() for x in (ours, theirs)]
    assert rises[0] > 0.97 * rises[1] > 0
    assert kind != "fgsm" or (ours - theirs).abs().mean() < 1e-5


@pytest.mark.parametrize("text", ["fgsm:linf:8", "pgd:linf:8", "apgd:linf:8", "exact:linf:8", "bpda:linf:8"])
def test_the_optimum_of_a_linear_model_is_reached(text):
    task, attack = task_of(nn.Sequential(nn.Flatten(), layer := nn.Linear(768, 2)), 4), Attack.parse(text)
    knows = attack.kind in ("exact", "bpda")
    ours = attack_knowingly(attack, task, 4, Defence(), 1)[0] if knows else attack_blindly(attack, task, 4, 0)
    assert gain(task, ours) == pytest.approx(float(attack.epsilon / 0.1 * layer.weight.diff(dim=0).abs().sum()), 0.01)


def test_the_grey_step_follows_the_blurred_gradient_in_every_channel():
    task = task_of(nn.Sequential(nn.Flatten(), layer := nn.Linear(768, 2)), 4)
    change = attack_blindly(Attack.parse("grey:linf:8"), task, 4, 0) - task.images[:4]
    towards_one = gaussian_filter(layer.weight.detach().diff(dim=0).view(3, 16, 16).sum(0), 1, truncate=3)
    expected = (1 - 2 * task.labels[:4]).view(-1, 1, 1, 1) * torch.tensor(towards_one).sign() * 8 / 255
    unclipped = ((task.images[:4] - 0.5).abs() < 0.45)[..., 3:-3, 3:-3]
    assert (change - expected)[..., 3:-3, 3:-3][unclipped].abs().max() < 1e-6


@pytest.mark.parametrize(("text", "count"), [("square:linf:4:300", 24), ("square:l2:0.6:150", 12)])
def test_square_succeeds_as_often_as_its_authors_code(text, count, task):
    attack, images, labels = Attack.parse(text), task.images[:count], task.labels[:count]
    peer = SquareAttack(task.model, attack.norm.capitalize(), attack.steps, attack.epsilon)
    ours, theirs = (
        margins(task, x) > 0 for x in (attack_blindly(attack, task, count, 0), peer.perturb(images, labels))
    )
    assert ours.sum() >= theirs.sum() - 2 and 2 < theirs.sum() < count


@pytest.mark.parametrize("ours", [True, False])
def test_square_goes_on_past_the_threshold(ours, task):
    """As far as a good part of what gradients reach."""
    attack = Attack.parse("square:linf:32:400")
    if ours:
        attacked = attack_blindly(attack, task, 1, 0)
    else:
        np.random.seed(0)
        toolbox = square(OneCase(task, 0, 0), SHAPE, 10, **budget(attack), max_iter=attack.steps)
        attacked = torch.tensor(toolbox.generate(task.images[:1].numpy(), np.eye(10)[task.labels[:1].tolist()]))
    assert margins(task, attacked) > 0.3 * margins(task, attack_blindly(Attack.parse("pgd:linf:32"), task, 1, 0)) > 0


def test_square_gains_from_a_smaller_budget(task):
    small, large = parse_attacks("square:linf:4,8:100")
    cases = torch.arange(24)
    warm = attack_cases(large, task, cases, attack_cases(small, task, cases))
    assert gain(task, warm) > gain(task, attack_cases(large, task, cases))


def test_queries_are_not_drowned_by_a_random_defence(task):
    attack, defence = Attack.parse("query:linf:8:150"), make_defence("iwmf", None)

    def rise(attacked):
        return np.mean([gain(task, defence(attacked)) - gain(task, defence(task.images)) for _ in range(5)])

    found = search_squares(attack, task.images, lambda x: margins(task, defence(x)), is_random=True)
    assert rise(found) > 0.25 * rise(attack_knowingly(Attack.parse("exact:linf:8:8"), task, 24, defence, 2)[0]) > 0


def test_autoattack_is_no_weaker_than_pgd_after_rounding(task):
    wins = margins(task, attack_blindly(Attack.parse("pgd:linf:1"), task, 24, 0)) > 0
    for kind in ("auto", "auto-rand"):
        attacked, verdicts = auto_attack(Attack.parse(f"{kind}:linf:1:5"), task, 24, Defence())
        assert torch.equal(margins(task, attacked) > 0, verdicts) and 0 < wins.sum() <= verdicts.sum() < 24


@pytest.mark.parametrize("text", ["pgd:linf:4", "pgd:l2:0.3"])
def test_rounded_attacks_keep_their_budget(text):
    attack, images = Attack.parse(text), torch.randint(256, (3, 3, 40, 40)) / 255
    attacked = attack.in_8_bits(torch.rand_like(images), images)
    sizes = (attacked - images).flatten(1).norm(np.inf if attack.norm == "linf" else 2, 1)
    assert (sizes <= attack.epsilon + 1e-6).all() and (sizes > 0.8 * attack.epsilon).all()
    assert torch.allclose(255 * attacked, (255 * attacked).round(), atol=1e-3)


def test_lists_of_attacks():
    assert list(map(str, parse_attacks("exact:l2:2,.5:9+1"))) == ["exact:l2:0.5:9+1", "exact:l2:2:9+1"]
    assert [attack.kind for attack in parse_attacks("blind:linf:1,2")[::2]] == ["fgsm", "pgd", "apgd", "square", "grey"]
