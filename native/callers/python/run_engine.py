"""Runs one TensorRT engine. Written by trtscope, and yours to change.

As a program:  python run_engine.py ENGINE INPUT_FOLDER OUTPUT_FOLDER [PLUGIN_FOLDER]
As a module:   outputs = Engine("model.engine")({"input name": array})
"""

import ctypes
import sys
from pathlib import Path

import numpy as np
from cuda.bindings import driver as cuda

# @MODEL@

# NumPy has no BF16 and no FP8, so those travel as their bits.
TYPES = {"FLOAT": "float32", "HALF": "float16", "INT8": "int8", "INT32": "int32", "INT64": "int64",
         "UINT8": "uint8", "BOOL": "bool", "BF16": "uint16", "FP8": "uint8"}
LOGGER = trt.Logger(trt.Logger.WARNING)


class EngineError(Exception):
    pass


def ensure(done, what):
    if not done:
        raise EngineError(f"TensorRT could not {what}.")


def call(function, *arguments):
    status, *results = function(*arguments)
    if status != cuda.CUresult.CUDA_SUCCESS:
        raise EngineError(f"CUDA failed with {status.name}.")
    return results[0] if results else None


class Buffer(trt.IOutputAllocator):
    """One tensor's memory. TensorRT calls the last two methods for an output whose size depends on the data."""

    def __init__(self, on_host):
        trt.IOutputAllocator.__init__(self)
        self.on_host, self.depends_on_data = on_host, False
        self.host, self.address, self.size, self.shape = None, 0, 0, None

    def reserve(self, size):
        size = max(size, 1)  # Even an empty tensor needs an address.
        if size > self.size:
            self.free()
            self.host = np.empty(size, np.uint8) if self.on_host else None
            self.address = self.host.ctypes.data if self.on_host else int(call(cuda.cuMemAlloc, size))
            self.size = size
        return self.address

    def free(self):
        if self.address and not self.on_host:
            call(cuda.cuMemFree, self.address)
        self.address = self.size = 0

    def write(self, array, stream):
        self.reserve(array.nbytes)
        if self.on_host:
            ctypes.memmove(self.address, array.ctypes.data, array.nbytes)
        elif array.size:
            call(cuda.cuMemcpyHtoDAsync, self.address, array.ctypes.data, array.nbytes, stream)
        return self.address

    def read(self, array):
        if self.on_host:
            ctypes.memmove(array.ctypes.data, self.address, array.nbytes)
        elif array.size:
            call(cuda.cuMemcpyDtoH, array.ctypes.data, self.address, array.nbytes)
        return array

    def reallocate_output_async(self, name, memory, size, alignment, stream):
        return self.reserve(size)

    def notify_shape(self, name, shape):
        self.shape = tuple(shape)


class Engine:
    """Load it once, and call it many times. Give each thread its own."""

    def __init__(self, path, plugin_folder=None, device=0):
        call(cuda.cuInit, 0)
        self.gpu = call(cuda.cuDevicePrimaryCtxRetain, call(cuda.cuDeviceGet, device))
        call(cuda.cuCtxSetCurrent, self.gpu)
        # @PLUGINS@
        trt.init_libnvinfer_plugins(LOGGER, "")
        for name in PLUGINS:
            file = str(Path(plugin_folder or Path(path).parent, name).resolve())
            library = ctypes.CDLL(file)  # One kind of library registers itself as it loads.
            if hasattr(library, "getCreators") or hasattr(library, "getPluginCreators"):
                trt.get_plugin_registry().load_library(file)
        # @END@
        self.runtime = trt.Runtime(LOGGER)
        self.runtime.engine_host_code_allowed = HOLDS_CODE
        self.engine = self.runtime.deserialize_cuda_engine(Path(path).read_bytes())
        ensure(self.engine is not None, f"load {path} in release {trt.__version__}. It needs {NEEDS}")
        names = [self.engine.get_tensor_name(at) for at in range(self.engine.num_io_tensors)]
        if set(names) != {*INPUTS, *OUTPUTS} or self.engine.num_optimization_profiles != len(PROFILES):
            raise EngineError(f"This code was written for another engine than {path}.")
        self.types = {name: np.dtype(TYPES[self.engine.get_tensor_dtype(name).name]) for name in names}
        self.buffers = {name: Buffer(self.engine.get_tensor_location(name) == trt.TensorLocation.HOST) for name in names}
        self.context = self.engine.create_execution_context()
        ensure(self.context is not None, "create an execution context")
        self.stream = call(cuda.cuStreamCreate, 0)
        self.profile = None

    def __call__(self, inputs):
        """Takes arrays by input name, and returns arrays by output name."""
        inputs = {name: np.asarray(array, order="C") for name, array in inputs.items()}
        if not set(INPUTS) - set(LENGTHS) <= set(inputs) <= set(INPUTS):
            raise EngineError(f"The engine takes the inputs {list(INPUTS)}, and got {list(inputs)}.")
        ranges = PROFILES[choose_profile(inputs)]
        lengths = {name: ranges[name][1][0] for name in LENGTHS if name not in inputs}
        # One length may depend on another, so each may cost one more run.
        for _ in range(len(lengths) + 1):
            outputs = self.run_once({**inputs, **{name: np.zeros(size, self.types[name]) for name, size in lengths.items()}})
            computed = {name: int(outputs[LENGTHS[name]].item()) for name in lengths}
            if computed == lengths:
                return without_padding(outputs)
            lengths = computed
        raise EngineError(f"The model computes another length in every run. Pass {list(lengths)} yourself, with room to spare.")

    def run_once(self, inputs):
        call(cuda.cuCtxSetCurrent, self.gpu)
        context, profile = self.context, choose_profile(inputs)
        if profile != self.profile:
            ensure(context.set_optimization_profile_async(profile, int(self.stream)), f"select profile {profile}")
            self.profile = profile
        for name, array in inputs.items():
            if array.dtype != self.types[name]:
                raise EngineError(f"The input {name!r} holds {array.dtype}, and the engine takes {self.types[name]}.")
            ensure(context.set_input_shape(name, array.shape), f"take the shape {array.shape} for {name!r}")
            ensure(context.set_tensor_address(name, self.buffers[name].write(array, self.stream)), f"bind {name!r}")
        for name in OUTPUTS:
            buffer, dims = self.buffers[name], context.get_tensor_shape(name)
            ensure(dims.__len__() >= 0, f"work out the shape of {name!r}: the sizes of the inputs do not fit together")
            shape = tuple(dims)
            buffer.depends_on_data |= -1 in shape
            if buffer.depends_on_data:
                ensure(context.set_output_allocator(name, buffer), f"bind {name!r}")
            else:
                buffer.shape = shape
                size = int(np.prod(shape, dtype=np.int64)) * self.types[name].itemsize
                ensure(context.set_tensor_address(name, buffer.reserve(size)), f"bind {name!r}")
        ensure(context.execute_async_v3(int(self.stream)), "run the engine")
        call(cuda.cuStreamSynchronize, self.stream)
        return {name: self.buffers[name].read(np.empty(self.buffers[name].shape, self.types[name])) for name in OUTPUTS}

    def close(self):
        """Gives the GPU's memory back. A program that ends need not call it."""
        call(cuda.cuCtxSetCurrent, self.gpu)
        self.context = self.engine = None
        for buffer in self.buffers.values():
            buffer.free()
        call(cuda.cuStreamDestroy, self.stream)


def choose_profile(inputs):
    """The first optimization profile that takes all the inputs."""
    faults = []
    for profile, ranges in enumerate(PROFILES):
        for name, array in inputs.items():
            given = array.ravel().tolist() if name in SHAPE_TENSORS else list(array.shape)
            low, _, high = ranges[name]
            if len(given) != len(low) or not all(a <= size <= b for a, size, b in zip(low, given, high)):
                faults.append(f"Profile {profile} takes {name!r} from {low} to {high}, and not {given}.")
                break
        else:
            return profile
    raise EngineError(" ".join(faults))


def without_padding(outputs):
    """Where each row of a batch has its own count, the longest row decides."""
    for name, axis, counter in PADDED:
        count, room = int(outputs[counter].max(initial=0)), outputs[name].shape[axis]
        if count > room:
            raise EngineError(f"The model found {count} results, and {name!r} has room for {room}.")
        outputs[name] = outputs[name].take(np.arange(count), axis)
    return outputs


def main(engine, input_folder, output_folder, plugin_folder=None):
    files = {name: Path(input_folder, file) for name, file in INPUTS.items()}
    inputs = {name: np.load(file) for name, file in files.items() if name not in LENGTHS or file.exists()}
    outputs = Engine(engine, plugin_folder)(inputs)
    Path(output_folder).mkdir(parents=True, exist_ok=True)
    for name, array in outputs.items():
        np.save(Path(output_folder, OUTPUTS[name]), array)
        print(OUTPUTS[name], array.dtype, list(array.shape))


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (EngineError, OSError) as error:
        sys.exit(f"error: {error}")
