"""A face matcher behind a guard.

    python guard.py MATCHER.onnx PEOPLE ENROLLED.png PRESENTED.png...

PEOPLE/enrolled and PEOPLE/genuine hold two clean photos of each of 30 people or more, under the same names.
The matcher takes aligned faces with ImageNet's normalisation, as MobileFaceNet does. It needs iwmf[onnx] and Pillow.
"""

import sys
from pathlib import Path

import iwmf
from PIL import Image

if len(sys.argv) < 5:
    sys.exit("usage: guard.py MATCHER.onnx PEOPLE ENROLLED PRESENTED...")
model, people, owner, *presented = map(Path, sys.argv[1:])
matcher = iwmf.OnnxModel(model, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))

names = [file.name for file in (people / "enrolled").iterdir()]
enrolled, genuine = ([Image.open(people / kind / name).copy() for name in names] for kind in ("enrolled", "genuine"))
guard = iwmf.Guard(matcher, iwmf.Purifier()).calibrated(enrolled, genuine, false_accepts=1e-3, false_alarms=0.01)
print(guard.calibration)

template = guard.enrol(Image.open(owner))
for file in presented:
    verdict = guard.verify(Image.open(file), template)
    print(f"{file}: accepted" if verdict.accepted else f"{file}: rejected: {verdict.reason}")
