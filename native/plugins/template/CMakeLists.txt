cmake_minimum_required(VERSION 3.24)
project(@LIBRARY@ LANGUAGES CXX)

set(TENSORRT_ROOT "$ENV{TENSORRT_ROOT}" CACHE PATH "The TensorRT that will load the plugin, or its headers")
if(TENSORRT_ROOT)
  find_path(TENSORRT_INCLUDE_DIR NvInferRuntime.h
    PATHS "${TENSORRT_ROOT}" PATH_SUFFIXES include NO_DEFAULT_PATH REQUIRED)
endif()
# After the system's own folders, this tries the headers that trtscope had when it wrote the project.
find_path(TENSORRT_INCLUDE_DIR NvInferRuntime.h PATHS @HEADERS@)
if(NOT TENSORRT_INCLUDE_DIR)
  message(FATAL_ERROR "TensorRT's headers were not found. Pass -DTENSORRT_ROOT=/path/to/TensorRT.")
endif()
message(STATUS "TensorRT's headers: ${TENSORRT_INCLUDE_DIR}")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "The GPUs to compile for")

# It links no TensorRT library: TensorRT calls the plugin, and hands it all that it needs.
add_library(${PROJECT_NAME} SHARED plugin.cpp kernel.cu)
target_include_directories(${PROJECT_NAME} SYSTEM PRIVATE "${TENSORRT_INCLUDE_DIR}")

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  target_include_directories(${PROJECT_NAME} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
else()
  message(WARNING "nvcc was not found, so kernel.cu is compiled as plain C++. That ends when it has a kernel.")
  set_source_files_properties(kernel.cu PROPERTIES LANGUAGE CXX)
  target_include_directories(${PROJECT_NAME} PRIVATE without-cuda)
endif()
