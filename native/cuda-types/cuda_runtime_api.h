// TensorRT's headers include this file for two handle types. Declaring them here spares users a CUDA toolkit.
#pragma once

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
