cmake_minimum_required(VERSION 3.18)
project(run_engine LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Leave it empty for a TensorRT that is installed in the system's folders, as on a Jetson.
set(TENSORRT_ROOT "$ENV{TENSORRT_ROOT}" CACHE PATH "The folder of TensorRT's SDK")
find_path(TENSORRT_INCLUDE_DIR NvInferRuntime.h HINTS "${TENSORRT_ROOT}" PATH_SUFFIXES include REQUIRED)
find_library(TENSORRT_LIBRARY NAMES @CORE@ NAMES_PER_DIR HINTS "${TENSORRT_ROOT}" PATH_SUFFIXES lib REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_executable(run_engine main.cpp)
target_compile_features(run_engine PRIVATE cxx_std_17)
target_include_directories(run_engine SYSTEM PRIVATE "${TENSORRT_INCLUDE_DIR}")
target_link_libraries(run_engine PRIVATE "${TENSORRT_LIBRARY}" CUDA::cudart_static)
# @PLUGINS@

find_library(TENSORRT_PLUGIN_LIBRARY NAMES @STANDARD@ NAMES_PER_DIR HINTS "${TENSORRT_ROOT}" PATH_SUFFIXES lib REQUIRED)
target_link_libraries(run_engine PRIVATE "${TENSORRT_PLUGIN_LIBRARY}" ${CMAKE_DL_LIBS})
# @END@
