from iwmf.evaluate._model_files import open_model as open_model
from iwmf.evaluate._models import *
from iwmf.evaluate._onnx import NEWEST_OPSET as NEWEST_OPSET
from iwmf.evaluate._onnx import open_onnx as open_onnx
