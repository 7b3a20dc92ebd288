"""An attack's name and budget."""

import re
from dataclasses import dataclass, field, replace

from .._errors import SettingError
from ._budget import Budget

# Each kind, with its steps. Those that restart stop sooner, when their loss is flat.
NON_ADAPTIVE = {"fgsm": 1, "pgd": 20, "apgd": 50, "square": 2000, "grey": 1}
ADAPTIVE = {"bpda": 200, "exact": 200, "smooth": 200, "transfer": 200, "query": 2000, "auto": 100, "auto-rand": 100}
RESTARTING = ("bpda", "exact", "smooth", "transfer")
NUMBER = r"\d*\.?\d+"


@dataclass(frozen=True)
class Attack(Budget):
    """`KIND:NORM:SIZE[:STEPS][+RESTARTS]`, such as `pgd:linf:8`."""

    kind: str
    steps: int
    restarts: int | None = None  # even 0 goes on from the plain attack, with more patience
    smoothness: float = 1  # of a grey attack, in pixels
    swept: bool = field(default=False, compare=False)  # one of a list of sizes
    after: "Attack | None" = field(default=None, compare=False)  # the next smaller one of that list

    @classmethod
    def parse(cls, text: str) -> "Attack":
        steps = NON_ADAPTIVE | ADAPTIVE
        match = re.fullmatch(rf"({'|'.join(steps)}):(linf|l2):({NUMBER})(?::([1-9]\d*))?(?:\+(\d+))?", text)
        if not match or float(match[3]) == 0:
            raise SettingError(f"the attack `{text}` must be like pgd:linf:8 or bpda:l2:2, of {', '.join(steps)}")
        if match[5] and match[1] not in RESTARTING:
            raise SettingError(f"the attack `{text}`: only {', '.join(RESTARTING)} restart")
        if (match[1], match[2]) == ("query", "l2"):
            raise SettingError(f"the attack `{text}`: query takes only linf")
        restarts = int(match[5]) if match[5] else None
        return cls(match[2], float(match[3]), match[1], int(match[4] or steps[match[1]]), restarts)

    def __str__(self) -> str:
        steps = "" if self.steps == (NON_ADAPTIVE | ADAPTIVE)[self.kind] else f":{self.steps}"
        return f"{self.kind}:{self.norm}:{self.size:g}{steps}" + ("" if self.restarts is None else f"+{self.restarts}")


def parse_attacks(text: str) -> list[Attack]:
    """Also takes a list of sizes, as in `exact:linf:2,4,8`, and `blind` for each non-adaptive kind."""
    if text.startswith("blind:"):
        if text.count(":") > 2:
            raise SettingError(f"the attack `{text}`: the kinds of `blind` differ in their steps, so name each")
        return [attack for kind in NON_ADAPTIVE for attack in parse_attacks(kind + text.removeprefix("blind"))]
    if not (match := re.fullmatch(rf"([^,]*:)({NUMBER}(?:,{NUMBER})+)([:+].*)?", text)):
        return [Attack.parse(text)]
    attacks: list[Attack] = []
    for size in sorted(set(map(float, match[2].split(",")))):
        attack = Attack.parse(f"{match[1]}{size:f}{match[3] or ''}")
        attacks.append(replace(attack, swept=True, after=attacks[-1] if attacks else None))
    return attacks
