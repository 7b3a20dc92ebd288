"""Usage: unusable.py DATA MATCHER [SET]

What the guard makes of spoilt photos, and of large galleries. DATA/faces holds tuning and report, as defence.sh says,
and MATCHER.onnx: mobilefacenet or edgeface. The guard is calibrated on tuning, and tried on SET, by default report.
"""

import json
import sys
from pathlib import Path

import iwmf
import numpy as np
from PIL import Image, ImageFilter

DATA, MATCHER, SET = Path(sys.argv[1]), sys.argv[2], (sys.argv[3:] or ["report"])[0]
NORMALISATION = {
    "mobilefacenet": {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)},
    "edgeface": {"mean": 0.5, "std": 0.5},
}
SPOILT = 100  # people


def photos(folder):
    return [Image.open(file).convert("RGB") for file in sorted((DATA / folder).iterdir())]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def pixels(change):
    return lambda photo: Image.fromarray(np.clip(change(np.asarray(photo, float)), 0, 255).round().astype(np.uint8))


def framed(wall, size):
    def change(photo):
        frame = wall.resize(size)
        frame.paste(photo, ((size[0] - 112) // 2, (size[1] - 112) // 2))
        return frame

    return change


def ways_to_spoil():
    random, walls = np.random.default_rng(0), photos(f"photos/{SET}")
    return {
        **{f"Blur of {s}": lambda p, s=s: p.filter(ImageFilter.GaussianBlur(s)) for s in (2, 3, 5)},
        "Blur of 5, then noise": lambda p: pixels(lambda x: random.normal(x, 4))(p.filter(ImageFilter.GaussianBlur(5))),
        "Motion, diagonal": pixels(lambda x: np.mean([np.roll(x, (k, k), (0, 1)) for k in range(-6, 7)], 0)),
        **{f"Light at {gain}": pixels(lambda x, gain=gain: gain * x) for gain in (0.33, 0.12, 0.03, 4)},
        **{f"{side} pixels wide": lambda p, side=side: p.resize((side, side)) for side in (24, 12)},
        "Blank": pixels(lambda x: 0 * x + random.uniform(0, 255, 3)),
        "Sideways": lambda p: p.rotate(90),
        "Cropped tightly": lambda p: p.crop((24, 30, 88, 94)),
        **{f"Frame of {w} x {h}": framed(walls[w % 7], (w, h)) for w, h in ((160, 160), (240, 240), (320, 240))},
    }


if __name__ == "__main__":
    plain = iwmf.Guard(iwmf.OnnxModel(DATA / f"faces/{MATCHER}.onnx", **NORMALISATION[MATCHER]))
    tuning, tried = ([photos(f"faces/{part}/{role}") for role in ("enrolled", "genuine")] for part in ("tuning", SET))
    if SET == "tuning":
        tuning, tried = [role[:200] for role in tuning], [role[200:] for role in tried]
    guard = plain.calibrated(*tuning, seed=1)
    enrolled, genuine = tried
    templates = plain.enrol(enrolled)
    clean = guard.verify(genuine, templates, seed=1)
    print(guard.calibration, guard.calibration.left_out)
    penalised = ~clean.raw_score_passed & (clean.raw_score > guard.calibration.raw_score_threshold)
    print(f"Of {len(genuine)} clean people: rejected {(~clean.accepted).sum()}, retake {clean.retake.sum()}, ", end="")
    print(f"penalised {penalised.sum()}, not enrolled {guard.screen(enrolled).retake.sum()}")

    strangers = plain.enrol(tuning[0])
    tail = json.loads(guard.calibration.to_json())["verification"]["tail"]
    scores = unit(plain.enrol(genuine)) @ unit(np.vstack([templates, strangers])).T
    scores = np.arctanh(scores[~np.eye(*scores.shape, dtype=bool)])
    for size in (10, 30, 100):
        over = (scores > np.arctanh(tail["start"]) + tail["scale"] * np.log(size)).sum()
        print(f"Over the threshold for {size}: {over} of {scores.size} pairs; allowed {scores.size / size / 1000:.1f}")
    for size in (1, 30, len(strangers)):
        let_in = guard.identify(genuine, strangers[:size], seed=1).accepted.sum()
        galleries = [np.vstack([template, strangers[: size - 1]]) for template in templates]
        named = [guard.identify(*both, seed=1, ids=i) for i, both in enumerate(zip(genuine, galleries, strict=True))]
        missed = sum(not (verdict.accepted and verdict.match == 0) for verdict in named)
        print(f"A gallery of {size}: {let_in} strangers let in, {missed} members not named")

    # The templates are spoilt too, and enrolled without a calibration, which is the worst case.
    print("| | Retake | Strangers accepted | By the matcher alone |\n| --- | --- | --- | --- |")
    for name, spoil in ways_to_spoil().items():
        shown, stored = [spoil(p) for p in genuine[:SPOILT]], plain.enrol([spoil(p) for p in enrolled[:SPOILT]])
        scores = unit(plain.enrol(shown)) @ unit(stored).T
        matching = (scores > guard.calibration.raw_score_threshold) & ~np.eye(SPOILT, dtype=bool)
        retake, alone = guard.screen(shown, seed=1).retake, matching.sum() / SPOILT / (SPOILT - 1)
        # No other pair can be accepted, and a sample of these stands for them all.
        pairs = np.random.default_rng(0).permutation(np.argwhere(matching & ~retake[:, None]))
        verdicts = guard.verify([shown[i] for i in pairs[:200, 0]], stored[pairs[:200, 1]], seed=1)
        accepted = verdicts.accepted.mean() * len(pairs) / SPOILT / (SPOILT - 1) if len(pairs) else 0
        print(f"| {name} | {100 * retake.mean():.0f} | {100 * accepted:.1f} | {100 * alone:.1f} |", flush=True)
