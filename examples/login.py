"""A face log-in, from a camera frame to a name.

    python login.py MATCHER.onnx YUNET.onnx PEOPLE      writes calibration.json and team.gallery
    python login.py MATCHER.onnx YUNET.onnx FRAME.jpg   names the person

PEOPLE has a folder of two photos or more for each of 30 people or more. The matcher takes ImageNet's normalisation, as
MobileFaceNet does. It needs iwmf[onnx,pictures] and opencv-python 5. It does not notice a printed photo or a screen.
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import iwmf

if len(sys.argv) != 4:
    sys.exit("usage: login.py MATCHER.onnx YUNET.onnx PEOPLE|FRAME")
matcher = iwmf.OnnxModel(sys.argv[1], mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
yunet, given = cv2.FaceDetectorYN.create(sys.argv[2], "", (320, 320), 0.8), Path(sys.argv[3])


def detector(rgb: Any) -> Any:
    """YuNet takes BGR from 0 to 255, and finds faces of up to about 300 pixels."""
    scale = min(480 / max(rgb.shape), 1)
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    yunet.setInputSize(small.shape[1::-1])
    faces: Any = yunet.detect(255 * small[..., ::-1])[1]
    return None if faces is None else faces[:, 4:14].reshape(-1, 5, 2) / scale


if given.is_dir():
    guard = iwmf.Guard(matcher, detector=detector).calibrated(given)
    assert guard.calibration is not None
    guard.enrol(given).save("team.gallery")  # its error names any photo that must go
    guard.calibration.save("calibration.json")
    print(guard.calibration)
else:
    guard = iwmf.Guard(matcher, calibration="calibration.json", detector=detector)
    verdict = guard.identify(given, iwmf.Gallery.load("team.gallery"))  # or an OpenCV frame, with order="bgr"
    if verdict.accepted:
        print(f"Welcome, {verdict.person}")
    else:
        print(f"Try again: {verdict.retake_reason}" if verdict.retake else "Not recognised")
        sys.exit(f"For the operator's log: {verdict.reason}")
