# Takes the place of CMake's own module, with the header beside it.
add_library(CUDA::cudart_static INTERFACE IMPORTED)
target_include_directories(CUDA::cudart_static INTERFACE "${CMAKE_CURRENT_LIST_DIR}")
