"""Usage: camera.py FACES MATCHER.onnx --mean M --std S

Measures the figures of docs/protect.md for small teams, whole photos and searches. FACES holds tuning/, report/,
portraits/ and yunet.onnx. It needs opencv-python.
"""

import argparse
import time
from pathlib import Path

import cv2
import iwmf
import numpy as np
from iwmf.models import add_model_flags, model_options

parser = argparse.ArgumentParser()
parser.add_argument("faces", type=Path)
parser.add_argument("model")
add_model_flags(parser)
args = parser.parse_args()
matcher, yunet = (
    iwmf.OnnxModel(args.model, **model_options(args)),
    cv2.FaceDetectorYN.create(args.faces / "yunet.onnx", "", (480, 480), 0.8),
)
call = {"seed": 0, "threads": args.threads}


def pairs(name):
    return [sorted((args.faces / name / role).iterdir()) for role in ("enrolled", "genuine")]


def detector(rgb):
    faces = yunet.detect(255 * rgb[..., ::-1])[1]
    return None if faces is None else faces[:, 4:14].reshape(-1, 5, 2)


def small_teams():
    """Five teams of 30, each tried on all the people of the report set."""
    (enrolled, genuine), (owners, presented) = pairs("tuning"), pairs("report")
    templates = iwmf.Guard(matcher).enrol(owners)
    for first in range(0, 150, 30):
        guard = iwmf.Guard(matcher).calibrated(enrolled[first : first + 30], genuine[first : first + 30], **call)
        rejected = 1 - guard.verify(presented, templates, **call).accepted.mean()
        unit, raw = (
            rows / np.linalg.norm(rows, axis=1, keepdims=True)
            for rows in (templates, iwmf.Guard(matcher).enrol(presented))
        )
        accepted = ((raw @ unit.T)[~np.eye(len(raw), dtype=bool)] > guard.calibration.raw_score_threshold).mean()
        print(f"A team of 30: FRR {rejected:.1%}, FAR of the raw score alone {accepted:.3%}", flush=True)


def whole_portraits(calibration, name):
    guard, (enrolled, genuine) = iwmf.Guard(matcher, calibration=calibration, detector=detector), pairs("portraits")
    names = [file.stem for file in enrolled[:30]]
    verdict = guard.identify(genuine, guard.enrol(enrolled[:30], people=names), **call)
    named = sum(found == own for found, own in zip(verdict.person, names, strict=False))
    print(f"Whole portraits, calibrated on {name}: {named} of 30 named, {verdict.accepted[30:].sum()} of 72 let in")


def search(guard):
    def seconds(work):
        times = []
        for _ in range(25):
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
        return min(times)

    photo = cv2.imread(pairs("report")[1][0])[..., ::-1]
    query = guard.enrol(photo)
    rows = np.random.default_rng(0).normal(size=(100_000, len(query))).astype(np.float32)
    (gallery := guard.enrol([], people=[])).add("everyone", rows)
    one, many = (seconds(lambda known=known: guard.identify(photo, known, **call)) for known in (rows[:1], gallery))
    print(f"100,000 templates add {1000 * (many - one):.1f} ms; NumPy takes {1000 * seconds(lambda: rows @ query):.1f}")


guard = iwmf.Guard(matcher).calibrated(*pairs("tuning"), **call)
whole_portraits(guard.calibration, "tuning")
team = iwmf.Guard(matcher, detector=detector).calibrated(*(files[:30] for files in pairs("portraits")), **call)
whole_portraits(team.calibration, "the 30")
small_teams()
search(guard)
