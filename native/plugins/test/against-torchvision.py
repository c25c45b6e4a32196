"""Holds the RoI kernels against torchvision's on a GPU, for results and for speed, in one run.

Needs nvcc, PyTorch and torchvision, and no TensorRT. Exits with 1 when a result differs or a kernel is slower.
"""

import ctypes
import pathlib
import statistics
import subprocess
import sys
import tempfile

import torch
import torchvision

ALIGN_AVERAGE, POOL_ROUNDED = 0, 3  # roi::Method
CHANNELS_PER_SLAB = 32
SCALE = 0.25
TOLERANCE = {torch.float32: 1e-4, torch.float16: 4e-3}  # FP16: the rounding of a result between 4 and 8


def compile_kernels(folder):
    library = pathlib.Path(folder, "kernels.so")
    source = pathlib.Path(__file__).with_name("from-python.cu")
    flags = ["-O3", "-std=c++17", "-arch=native", "-shared", "-Xcompiler", "-fPIC"]
    subprocess.run(["nvcc", *flags, source, "-o", library], check=True)
    pool = ctypes.CDLL(str(library)).pool
    pool.restype = ctypes.c_char_p
    pool.argtypes = [ctypes.c_void_p, ctypes.c_float] + [ctypes.c_void_p] * 6
    return pool


def ours(pool, features, regions, size, ratio, aligned, images=None):
    """RoIPool when `ratio` is None. Allocates its own memory, as torchvision does."""
    output = features.new_empty(len(regions), features.shape[1], *size)
    batch, channels, *cells = features.shape
    workspace = features.new_empty(batch, -(-channels // CHANNELS_PER_SLAB), *cells, CHANNELS_PER_SLAB)
    method = POOL_ROUNDED if ratio is None else ALIGN_AVERAGE
    halves = [tensor.dtype == torch.float16 for tensor in (features, regions)]
    numbers = (ctypes.c_int64 * 12)(method, *size, ratio or 0, aligned, *features.shape, len(regions), *halves)
    tensors = features, regions, images, output, workspace
    pointers = [None if tensor is None else tensor.data_ptr() for tensor in tensors]
    if error := pool(numbers, SCALE, *pointers, torch.cuda.current_stream().cuda_stream):
        raise RuntimeError(error.decode())
    return output


def theirs(features, regions, size, ratio, aligned):
    if ratio is None:
        return torch.ops.torchvision.roi_pool(features, regions, SCALE, *size)[0]
    return torch.ops.torchvision.roi_align(features, regions, SCALE, *size, ratio, aligned)


def random_regions(count, features, smallest, largest):
    """Sides are spread evenly over the logarithm, in pixels of the image. Some regions cross its edge."""
    images, _, height, width = features.shape
    centres = torch.rand(count, 2) * torch.tensor([width, height]) / SCALE
    sides = smallest * (largest / smallest) ** torch.rand(count, 2)
    rows = [torch.randint(images, (count, 1)), centres - sides / 2, centres + sides / 2]
    return torch.cat(rows, dim=1).cuda()


def results_match(pool):
    worst = dict.fromkeys(TOLERANCE, 0.0)
    for shape, count in [((1, 256, 200, 304), 1000), ((3, 45, 37, 50), 77), ((2, 1, 1, 1), 5), ((1, 8, 9, 9), 0)]:
        for dtype in TOLERANCE:
            features = torch.randn(shape, device="cuda").to(dtype)
            regions = random_regions(count, features, 1, 800).to(dtype)
            boxes, images = regions[:, 1:].contiguous(), regions[:, 0].long()
            for options in [((7, 7), 2, True), ((7, 7), 0, False), ((3, 5), 0, True), ((7, 6), None, False)]:
                # torchvision's FP16 works out positions in FP16 too, so its FP32 is the reference for both.
                expected = theirs(features.float(), regions.float(), *options)
                for actual in ours(pool, features, regions, *options), ours(pool, features, boxes, *options, images):
                    assert actual.shape == expected.shape
                    errors = (actual.float() - expected).abs().nan_to_num(float("inf"))
                    worst[dtype] = max(worst[dtype], errors.max().item() if count else 0)
    for dtype, error in worst.items():
        print(f"{dtype}: largest difference {error:.2g}, allowed {TOLERANCE[dtype]}")
    return all(worst[dtype] <= TOLERANCE[dtype] for dtype in worst)


def milliseconds(run, calls=20):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(calls):
        run()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / calls


def at_least_as_fast(pool):
    print("1,000 regions on a 256x200x304 map, into 7x7; milliseconds, the median of 9 alternating rounds")
    print(f"{'':42}{'ours':>8}{'torchvision':>13}{'ratio':>7}")
    fast = True
    for dtype in TOLERANCE:
        features = torch.randn(1, 256, 200, 304, device="cuda").to(dtype)
        for sides in (16, 112), (16, 800):
            regions = random_regions(1000, features, *sides).to(dtype)
            for name, ratio in ("RoIAlign 2x2", 2), ("RoIAlign adaptive", 0), ("RoIPool", None):
                arguments = features, regions, (7, 7), ratio, True
                runs = (lambda: ours(pool, *arguments)), (lambda: theirs(*arguments))
                rounds = [[milliseconds(run) for run in runs] for _ in range(10)][1:]
                our_time, their_time = map(statistics.median, zip(*rounds))
                label = f"{name}, {str(dtype)[6:]}, {sides[0]}-{sides[1]} px"
                print(f"{label:42}{our_time:8.3f}{their_time:13.3f}{their_time / our_time:6.1f}x")
                fast = fast and our_time <= their_time
    return fast


if __name__ == "__main__":
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, torchvision {torchvision.__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        kernels = compile_kernels(scratch)
        sys.exit(0 if all([results_match(kernels), at_least_as_fast(kernels)]) else 1)
