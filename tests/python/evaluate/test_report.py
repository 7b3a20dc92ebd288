"""The report, from results that are written by hand."""

import csv

import pytest
from iwmf.evaluate._report import records, write_report
from iwmf.evaluate._results import Results
from iwmf.evaluate._warnings import warnings_of


@pytest.fixture
def results(tmp_path):
    results = Results(tmp_path, {"task": "impersonation", "far": 0.001, "model": "a_b.onnx", "seed": 5})
    clean(results, "none", 1)
    return results


def clean(results, row, error, images=300):
    figures = {"clean error": [error] * 3}
    results.add({"row": row, "attack": "clean", "images": images, "figures": figures, "revision": 3})


def attacked(results, row, attack, wins):
    figures = {"one draw": [100 * sum(wins) / len(wins)] * 3}
    line = {"row": row, "attack": attack, "images": len(wins), "wins": wins, "figures": figures}
    results.add(line | {"revision": 3, "command": "the command", "versions": "iwmf 9"})


def test_a_costly_defence_comes_first(results):
    clean(results, "cheap", 8)
    assert warnings_of(results) == []
    clean(results, "paper", 74, images=30)
    first = write_report(results).split("\n\n")[1]
    assert first.startswith("**Warning.** `paper` gets 74% of clean images wrong, against 1% with no defence")


@pytest.mark.parametrize(("people", "warns"), [(30, True), (77, True), (78, False)])
def test_too_few_pairs_for_the_false_accept_rate(people, warns, results):
    """78 people make 3,003 pairs."""
    clean(results, "none", 1, people)
    assert (
        f"{people} people cannot support a false-accept rate of 0.001, which needs 78" in write_report(results)
    ) == warns


def test_the_worst_case_is_taken_for_each_image(results):
    clean(results, "d", 2)
    attacked(results, "d", "exact:linf:2", [1, 0, 0, 0])
    attacked(results, "d", "exact:linf:4", [0, 1, 0.5, 0])
    attacked(results, "d", "pgd:linf:4", [0, 0, 0, 0.5, 0, 0, 0, 0])
    attacked(results, "d", "query:linf:4", [0, 0])
    attacked(results, "d", "pgd:linf:8", [0] * 8)
    attacked(results, "d", "exact:linf:255", [1] * 4)
    found = {(r["attack"], r["figure"]): (r["value"], r["images"]) for r in records(results) if r["attack"][0] in "wh"}
    assert found == {
        ("worst:linf:2", "white-box"): (25, 4),
        ("worst:linf:4", "white-box"): (75, 4),
        ("half:linf", "white-box"): (3, 4),
        ("worst:linf:4", "non-adaptive"): (6.25, 8),
        ("worst:linf:8", "non-adaptive"): (6.25, 8),
        ("half:linf", "non-adaptive"): (float("inf"), 8),
    }
    assert "| 3 (0–∞) |" in write_report(results)


def test_a_check_on_a_few_images_does_not_shrink_the_worst_case(results):
    attacked(results, "none", "exact:linf:4", [1, 0, 0, 0, 0, 0, 0, 0])
    attacked(results, "none", "exact:linf:4+2", [1, 1, 0])
    assert [(r["value"], r["images"]) for r in records(results) if r["attack"] == "worst:linf:4"] == [(25, 8)]


@pytest.mark.parametrize(
    ("attack", "wins", "warns"),
    [("transfer:linf:4", 9, True), ("query:linf:2", 7, True), ("query:linf:4", 6, False), ("query:linf:8", 9, False)],
)
def test_an_attack_that_beats_exact_gradients_is_a_warning(attack, wins, warns, results):
    attacked(results, "none", "exact:linf:4", [1] * 5 + [0] * 5 + [1] * 90)
    attacked(results, "none", attack, [1] * wins + [0] * (10 - wins))
    assert [f"`{attack}` succeeds more often" in text for text in warnings_of(results)] == [True] * warns


def test_each_format_names_the_set_up_and_keeps_odd_text(results, tmp_path):
    row = 'ddim --model "50%_of & $x$|,"'
    clean(results, row, 2)
    attacked(results, row, "pgd:linf:4", [0, 1])
    write_report(results)
    texts = {kind: (tmp_path / f"report.{kind}").read_text() for kind in ("md", "tex", "csv")}
    assert all(fact in text for text in texts.values() for fact in ("a_b.onnx", "the command", "iwmf 9", "5"))
    assert r'ddim -{}-{}model "50\%\_of \& \$x\$\textbar{},"' in texts["tex"] and r"$x$\|," in texts["md"]
    lines = list(csv.DictReader(texts["csv"].splitlines()))
    assert [(line["defence"], line["value"]) for line in lines if line["attack"] == "pgd:linf:4"] == [(row, "50.0")]


def test_a_spreadsheet_runs_no_name_and_no_number_has_an_exponent(tmp_path):
    results = Results(tmp_path, {"task": "dodging", "far": 0.00001, "model": "=1+1.onnx"})
    clean(results, "none", 100)
    results.add({"row": "none", "attack": "square:linf:4:20000", "images": 3, "steps": 20000, "figures": {}})
    text = write_report(results)
    assert "| 20000 |" in text and "0.00001," in text and "e+0" not in text and "e-0" not in text
    assert next(csv.DictReader((tmp_path / "report.csv").open()))["model"] == "'=1+1.onnx"


def test_an_unbounded_attack_that_fails_is_a_warning(results):
    attacked(results, "none", "exact:linf:255", [1, 0])
    assert warnings_of(results) == ["exact:linf:255 against none failed without a bound, so do not trust that attack."]
