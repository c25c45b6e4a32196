// All that TensorRT's headers need of CUDA's, for compiling the plugin where CUDA is not installed.
#pragma once

using cudaEvent_t = struct CUevent_st*;
using cudaStream_t = struct CUstream_st*;
