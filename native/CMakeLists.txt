# The Node-API addon, for the ABI family of one set of TensorRT headers. scripts/native.js runs this.
cmake_minimum_required(VERSION 3.16)
project(trtscope_addon LANGUAGES CXX)

set(TENSORRT_INCLUDE_DIR "" CACHE PATH "The folder that holds NvInfer.h and NvOnnxParser.h")
set(NODE_MODULES "${PROJECT_SOURCE_DIR}/../node_modules" CACHE PATH "Holds node-addon-api and node-api-headers")

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(addon MODULE ${sources})

set_target_properties(addon PROPERTIES
  PREFIX ""
  SUFFIX ".node"
  # The generator expression keeps Visual Studio from adding a folder per configuration.
  LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>"
  CXX_STANDARD 17
  CXX_STANDARD_REQUIRED ON
  CXX_EXTENSIONS OFF
  # Two families' addons can be in one process, and their classes share names but not layouts.
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  # Nearly all of the compile time goes to napi.h and NvInfer.h, so they are read once.
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)

target_compile_definitions(addon PRIVATE
  NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL NODE_ADDON_API_DISABLE_DEPRECATED)

target_include_directories(addon SYSTEM PRIVATE
  "${TENSORRT_INCLUDE_DIR}"
  "${PROJECT_SOURCE_DIR}/cuda-types"
  "${NODE_MODULES}/node-addon-api"
  "${NODE_MODULES}/node-api-headers/include")

# TensorRT is opened at run time, so nothing of it is linked.
find_package(Threads REQUIRED)
target_link_libraries(addon PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

if(MSVC)
  # Windows resolves Node-API at link time, from an import library that is made here.
  set(node_lib "${PROJECT_BINARY_DIR}/node.lib")
  execute_process(COMMAND "${CMAKE_AR}" "/def:${NODE_MODULES}/node-api-headers/def/node_api.def"
                          "/out:${node_lib}" "/machine:${CMAKE_CXX_COMPILER_ARCHITECTURE_ID}")
  target_link_libraries(addon PRIVATE "${node_lib}")
  target_compile_options(addon PRIVATE /EHsc /W3 /wd4996 /utf-8 /bigobj)
  target_compile_definitions(addon PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
else()
  # The addon only passes calls on, so more optimisation would buy nothing but a longer first start.
  # One source serves releases on both sides of each deprecation.
  target_compile_options(addon PRIVATE -O1 -Wall -Wextra -Wno-deprecated-declarations)
endif()
