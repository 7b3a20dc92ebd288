"""Each attack of iwmf.attacks, against a closed form or another author's code."""

import iwmf.torch
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from art.attacks import evasion
from art.estimators.classification import PyTorchClassifier
from iwmf import attacks
from iwmf.attacks import AdaptivePgd, Attack, Budget, Eot, margins_of, parse_attacks
from pyautoattack.square import SquareAttack
from scipy.ndimage import gaussian_filter
from torch import nn

SHAPE = (3, 16, 16)


class Victim(nn.Module):
    """A classifier, and images whose labels are its answers."""

    def __init__(self, network, count):
        super().__init__()
        self.network = network.requires_grad_(False)
        self.images = (255 * (F.interpolate(torch.rand(count, 3, 4, 4), SHAPE[1:]) * 0.6 + 0.2)).round() / 255
        self.labels = self(self.images).argmax(1)

    def forward(self, images):
        return self.network((images - 0.5) / 0.1)

    def loss(self, images, cases=slice(None)):
        return F.cross_entropy(self(images), self.labels[cases], reduction="none")

    def margins(self, images):
        return margins_of(self(images), self.labels)

    def gain(self, images):
        return float((self.margins(images) - self.margins(self.images)).mean())

    def attacked(self, attack, earlier=None, defence=lambda x: x, repeats=1):
        attack = Attack.parse(str(attack))
        if attack.kind in attacks.NON_ADAPTIVE:
            return attacks.non_adaptive_attack(attack, self, self.images, self.labels, earlier)
        defended = attacks.bpda(torch.Tensor.detach) if attack.kind == "bpda" else defence
        eot = Eot(defended, lambda _, x, cases: (self.loss(x, cases),) * 2, repeats, batch=10)
        return AdaptivePgd(attack, self.images, eot).run(self.images)[0]


def small_network(count=24):
    return Victim(nn.Sequential(nn.Conv2d(3, 8, 4, 2), nn.ReLU(), nn.Flatten(), nn.Linear(392, 10)), count)


def linear_model():
    """And the gradient of each image's margin."""
    victim = Victim(nn.Sequential(nn.Flatten(), layer := nn.Linear(768, 2)), 4)
    return victim, (1 - 2 * victim.labels).view(-1, 1, 1, 1) * layer.weight.diff(dim=0).view(SHAPE) / 0.1


@pytest.mark.parametrize("size", ["linf:4", "l2:0.5"])
@pytest.mark.parametrize("kind", ["fgsm", "pgd", "apgd", "exact", "bpda"])
def test_gradient_attacks_match_the_toolbox(kind, size):
    attack, victim = Attack.parse(f"{kind}:{size}"), small_network()
    budget = {"norm": np.inf if attack.norm == "linf" else 2, "eps": attack.epsilon}
    model = PyTorchClassifier(victim, nn.CrossEntropyLoss(), SHAPE, 10, clip_values=(0, 1), device_type="cpu")
    peer = evasion.ProjectedGradientDescent(model, **budget, eps_step=attack.epsilon / 8, max_iter=20)
    peer = evasion.FastGradientMethod(model, **budget) if kind == "fgsm" else peer
    theirs = attack.in_8_bits(torch.tensor(peer.generate(victim.images.numpy(), victim.labels.numpy())), victim.images)
    ours = victim.attacked(attack)
    rises = [(victim.loss(x) - victim.loss(victim.images)).mean() for x in (ours, theirs)]
    assert rises[0] > 0.97 * rises[1] > 0
    assert kind != "fgsm" or (ours - theirs).abs().mean() < 1e-5


@pytest.mark.parametrize("kind", ["fgsm", "pgd", "apgd", "exact", "bpda"])
def test_the_optimum_of_a_linear_model_is_reached(kind):
    victim, slope = linear_model()
    assert victim.gain(victim.attacked(f"{kind}:linf:8")) == pytest.approx(float(8 / 255 * slope[0].abs().sum()), 0.01)


def test_momentum_finds_the_optimum_through_noisy_gradients():
    (victim, slope), budget = linear_model(), Budget("linf", 8)

    def gain(momentum):
        def loss(x):
            return x * (slope + 2 * slope.std() * torch.randn_like(x))

        start = victim.images + budget.random_perturbation(victim.images)
        return victim.gain(attacks.pgd(loss, victim.images, budget, [0.7] * 20, start, momentum))

    assert gain(0) < 0.8 * budget.epsilon * slope[0].abs().sum() < gain(0.9)


def test_the_free_attack_grows_with_each_backward_pass_and_keeps_its_targets():
    (victim, slope), sizes = linear_model(), set()
    attack = attacks.FreePgd(lambda: (victim.images, slope), (4, 4))
    for _ in range(60):
        attacked, clean, own_slope = attack.batch()
        (attacked * own_slope).sum().backward()
        levels = (255 * (attacked - clean) * own_slope.sign()).round().flatten(1)
        assert (levels == levels[:, :1]).all()
        sizes |= set(levels[:, 0].tolist())
    assert sizes == {0, 4} and len(attack.pool) <= 9 * 4


def test_the_grey_step_follows_the_blurred_gradient_in_every_channel():
    victim, slope = linear_model()
    change = victim.attacked("grey:linf:8") - victim.images
    expected = torch.tensor(gaussian_filter(slope.sum(1, keepdim=True), (0, 0, 1, 1), truncate=3)).sign() * 8 / 255
    assert (change - expected)[..., 3:-3, 3:-3].abs().max() < 1e-6


@pytest.mark.parametrize(("text", "count"), [("square:linf:4:300", 24), ("square:l2:0.6:150", 12)])
def test_square_succeeds_as_often_as_its_authors_code(text, count):
    attack, victim = Attack.parse(text), small_network(count)
    peer = SquareAttack(victim, attack.norm.capitalize(), attack.steps, attack.epsilon)
    ours = victim.margins(victim.attacked(attack)) > 0
    theirs = victim.margins(peer.perturb(victim.images, victim.labels)) > 0
    assert ours.sum() >= theirs.sum() - 2 and 2 < theirs.sum() < count


def test_square_goes_on_past_the_threshold():
    """As far as a good part of what gradients reach."""
    victim = small_network(1)
    square, pgd = (victim.margins(victim.attacked(text)) for text in ("square:linf:32:400", "pgd:linf:32"))
    assert square > 0.3 * pgd > 0


def test_square_gains_from_a_smaller_budget():
    (small, large), victim = parse_attacks("square:linf:4,8:100"), small_network()
    assert victim.gain(victim.attacked(large, victim.attacked(small))) > victim.gain(victim.attacked(large))


def test_queries_are_not_drowned_by_a_random_defence():
    attack, victim, defence = Attack.parse("query:linf:8:150"), small_network(), iwmf.torch.Purifier("iwmf")

    def rise(attacked):
        return np.mean([victim.gain(defence(attacked)) - victim.gain(defence(victim.images)) for _ in range(5)])

    found = attacks.square_attack(lambda x: victim.margins(defence(x)), victim.images, attack, is_random=True)
    assert rise(found) > 0.25 * rise(victim.attacked("exact:linf:8:8", defence=defence, repeats=2)) > 0


def test_autoattack_is_no_weaker_than_pgd_after_rounding():
    victim = small_network()
    wins = victim.margins(victim.attacked("pgd:linf:1")) > 0
    for kind in ("auto", "auto-rand"):
        attack = Attack.parse(f"{kind}:linf:1:5")
        attacked, verdicts = attacks.auto_attack(victim, victim.images, victim.labels, attack, classes=10, batch=24)
        assert torch.equal(victim.margins(attacked) > 0, verdicts) and 0 < wins.sum() <= verdicts.sum() < 24


@pytest.mark.parametrize("budget", [Budget("linf", 4), Budget("l2", 0.3)])
def test_rounded_attacks_keep_their_budget(budget):
    images = torch.randint(256, (3, 3, 40, 40)) / 255
    attacked = budget.in_8_bits(torch.rand_like(images), images)
    sizes = (attacked - images).flatten(1).norm(np.inf if budget.norm == "linf" else 2, 1)
    assert (sizes <= budget.epsilon + 1e-6).all() and (sizes > 0.8 * budget.epsilon).all()
    assert torch.allclose(255 * attacked, (255 * attacked).round(), atol=1e-3)


def test_lists_of_attacks():
    assert list(map(str, parse_attacks("exact:l2:2,.5:9+1"))) == ["exact:l2:0.5:9+1", "exact:l2:2:9+1"]
    assert [attack.kind for attack in parse_attacks("blind:linf:1,2")[::2]] == ["fgsm", "pgd", "apgd", "square", "grey"]
