"""Compares every tensor of two models, as `polygraphy run --onnxrt --onnx-outputs mark all` does.

    polygraphy-compare.py REFERENCE OTHER DATA.npz

Its command takes one model, so two need a file of all tensors between them. This spares it that file.
"""
import sys

import numpy as np
from polygraphy import constants
from polygraphy.backend.onnx import BytesFromOnnx, ModifyOutputs, OnnxFromPath
from polygraphy.backend.onnxrt import OnnxrtRunner, SessionFromOnnx
from polygraphy.comparator import Comparator

*models, data = sys.argv[1:]
arrays = dict(np.load(data))
count = len(next(iter(arrays.values())))
feeds = [{name: array[at : at + 1] for name, array in arrays.items()} for at in range(count)]
marked = [ModifyOutputs(OnnxFromPath(path), outputs=constants.MARK_ALL) for path in models]
runners = [OnnxrtRunner(SessionFromOnnx(BytesFromOnnx(model))) for model in marked]
sys.exit(0 if Comparator.compare_accuracy(Comparator.run(runners, data_loader=feeds)) else 4)
