"""Converts a model with NVIDIA's Model Optimizer, at its default settings, on the CPU.

    convert-with-modelopt.py fp16|int8|fp8 MODEL CALIBRATION.npz OUTPUT
"""
import shutil
import sys

import numpy as np
import onnx

CALIBRATION_BATCH = 8

target, model, data, output = sys.argv[1:]
if target == "fp16":
    from modelopt.onnx.autocast import convert_to_mixed_precision

    converted = convert_to_mixed_precision(model, "fp16", keep_io_types=True, calibration_data=data, providers=["cpu"])
    onnx.save(converted, output)
else:
    from modelopt.onnx.quantization import quantize

    arrays = dict(np.load(data))
    shapes = [f"{name}:{'x'.join(map(str, (CALIBRATION_BATCH, *array.shape[1:])))}" for name, array in arrays.items()]
    # The quantizer rewrites the file that it is given.
    copy = shutil.copy(model, f"{output}.source.onnx")
    quantize(
        copy,
        quantize_mode=target,
        calibration_data=arrays,
        calibration_shapes=",".join(shapes),
        calibration_eps=["cpu"],
        output_path=output,
    )
