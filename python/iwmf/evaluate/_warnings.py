"""What a reader must know before the tables."""

import math

from ..attacks import Attack
from ._results import CLEAN, Result, Results, is_old
from ._tables import number
from ._worst_case import attacks_in, lead

MUCH = 10  # points of clean error
FEWEST_FALSE_ACCEPTS = 3  # with none seen, the rate is under 3 in the number of pairs, at 95%


def costly_defences(clean: dict[str, Result]) -> list[str]:
    errors = {defence: result["figures"]["clean error"][0] for defence, result in clean.items()}
    bare = f", against {errors['none']:.0f}% with no defence" if "none" in errors else ""
    return [
        f"`{defence}` gets {error:.0f}% of clean images wrong{bare}. Weigh that against any attack that it stops."
        for defence, error in errors.items()
        if error > errors.get("none", 0) + MUCH
    ]


def people_needed(false_accept_rate: float) -> int:
    """Two people make two pairs, which are far from independent, and so count once."""
    return math.ceil((1 + math.sqrt(1 + 8 * FEWEST_FALSE_ACCEPTS / false_accept_rate)) / 2 - 1e-9)


def unsupported_rate(setup: Result, clean: dict[str, Result]) -> list[str]:
    people = min((result["images"] for result in clean.values() if "calibration" not in result), default=math.inf)
    if setup["task"] == "classification" or not setup.get("far") or people >= people_needed(setup["far"]):
        return []
    return [
        f"{people} people cannot support a false-accept rate of {number(setup['far'], 3)}, which needs "
        f"{people_needed(setup['far'])}. Do not deploy these thresholds: they may let in far more."
    ]


def masked_gradients(results: list[Result]) -> list[str]:
    """An attacker who has less must not do better than exact gradients."""
    made, found = attacks_in(results), []
    for exact, own in ((attack, result) for attack, result in made if attack.kind == "exact"):
        leads = {
            str(other): lead(result, own)
            for other, result in made
            if (other.norm, result["row"]) == (exact.norm, own["row"])
            and other.size <= exact.size
            and other.kind not in ("exact", "auto", "auto-rand")
        }
        if any(leads.values()):
            rival = max(leads, key=leads.__getitem__)
            found.append(
                f"Against `{own['row']}`, `{rival}` succeeds more often than `{exact}`, by {leads[rival]:.0f} "
                "points on the same images. The gradients may be masked, so do not trust the exact figures."
            )
    return found


def broken_attacks(results: list[Result]) -> list[str]:
    """An unbounded attack that knows the defence and the model must succeed on every image."""
    return [
        f"{result['attack']} against {result['row']}"
        for result in results
        if result["attack"].startswith(("bpda:", "exact:"))
        and Attack.parse(result["attack"]).is_unbounded
        and all(value < 100 for name, (value, _, _) in result["figures"].items() if name.startswith(("one", "worst")))
    ]


def old_results(results: list[Result]) -> list[str]:
    text = 'Results marked "old" are from an earlier release, and are measured again when you ask for them.'
    return [text] * any(map(is_old, results))


def warnings_of(results: Results) -> list[str]:
    latest = list(results.latest().values())
    clean = {result["row"]: result for result in latest if result["attack"] == CLEAN}
    broken = [f"{attack} failed without a bound, so do not trust that attack." for attack in broken_attacks(latest)]
    doubts = unsupported_rate(results.setup, clean) + broken + masked_gradients(latest) + old_results(latest)
    return costly_defences(clean) + doubts
