"""Writes seeded inputs, and torchvision's results for them, as raw FP32 files in the folder given."""

import pathlib
import sys

import torch
from torchvision.ops import roi_align, roi_pool

torch.manual_seed(0)
# Every value is exact in FP16, so that one set of results serves the engines of both precisions.
features = torch.randn(2, 40, 50, 76).half().float()
corners = torch.rand(300, 2) * torch.tensor([304, 200]) - 20
boxes = torch.cat([corners, corners + torch.rand(300, 2) * 150], dim=1)
rois = torch.cat([torch.randint(2, (300, 1)), boxes], dim=1).half().float()

tensors = {
    "features": features,
    "rois": rois,
    "aligned": roi_align(features, rois, (7, 7), 0.25, 2, aligned=True),
    "legacy": roi_align(features, rois, (5, 3), 0.25, 0, aligned=False),
    "pooled": roi_pool(features, rois, (7, 6), 0.25),
}
for name, tensor in tensors.items():
    tensor.numpy().tofile(pathlib.Path(sys.argv[1], f"{name}.raw"))
