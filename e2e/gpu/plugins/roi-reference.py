"""Writes seeded inputs, and the results to expect for them, as raw FP32 files.

usage: roi-reference.py FOLDER CASES, where CASES is the JSON of those in roi-cases.ts that name a function here.
"""

import json
import math
import pathlib
import sys

import torch
from torchvision.ops import roi_align, roi_pool


def align(features, rois, size, scale, ratio, aligned):
    return roi_align(features, rois, size, scale, ratio, aligned)


def pool(features, rois, size, scale):
    return roi_pool(features, rois, size, scale)


def mmcv_align_max(features, rois, size, scale, ratio, aligned):
    """The largest of each bin's samples, which torchvision gives one by one when asked for a bin for each."""
    features, results = features.double(), []
    for roi in rois.double():
        sides = ((roi[3:] - roi[1:3]) * scale).flip(0).tolist()
        samples = [ratio or max(math.ceil(side / bins), 1) for side, bins in zip(sides, size)]
        fine = [bins * count for bins, count in zip(size, samples)]
        results.append(torch.max_pool2d(roi_align(features, roi[None], fine, scale, 1, aligned), samples))
    return torch.cat(results).float()


def mmcv_pool(features, rois, size, scale):
    """The largest cell that each bin touches. A region includes its last pixel, and is not rounded."""

    def spans(first, last, bins):
        start = first * scale
        step = ((last + 1) * scale - start) / bins
        # Rounded to FP32 once, as by the fused multiply-add that nvcc makes of mmcv's kernel.
        edges = (torch.arange(bins + 1) * step.double() + start).float().clamp(min=0).tolist()
        return [slice(math.floor(low), math.ceil(high)) for low, high in zip(edges, edges[1:])]

    results = features.new_zeros(len(rois), features.shape[1], *size)
    for result, (image, left, top, right, bottom) in zip(results, rois):
        for y, rows in enumerate(spans(top, bottom, size[0])):
            for x, columns in enumerate(spans(left, right, size[1])):
                cells = features[int(image), :, rows, columns]
                if cells.numel():
                    result[:, y, x] = cells.amax((1, 2))
    return results


torch.manual_seed(0)
# Every value is exact in FP16, so that one set of results serves the engines of both precisions.
features = torch.randn(2, 40, 50, 76).half().float()
corners = torch.rand(300, 2) * torch.tensor([304, 200]) - 20
boxes = torch.cat([corners, corners + torch.rand(300, 2) * 150], dim=1)
rois = torch.cat([torch.randint(2, (300, 1)), boxes], dim=1).half().float()

functions = {function.__name__: function for function in (align, pool, mmcv_align_max, mmcv_pool)}
tensors = {"features": features, "rois": rois}
for case in json.loads(sys.argv[2]):
    tensors[case["name"]] = functions[case["reference"]](features, rois, **case["settings"])
for name, tensor in tensors.items():
    tensor.numpy().tofile(pathlib.Path(sys.argv[1], f"{name}.raw"))
