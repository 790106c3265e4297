set(kernels batch_norm carafe depthwise layer_norm overlap sampling scan_backward scan_forward)
list(TRANSFORM kernels REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/kernels/\\0.cu")
set(FVRT_CUDA_KERNELS ${kernels} PARENT_SCOPE)

# This needs no CUDA header, so the tests link the same object to the kernels' host build.
add_library(fvrt_cuda_backend OBJECT backend.cpp)
set_target_properties(fvrt_cuda_backend PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(fvrt_cuda_backend PUBLIC LibTorch::cpu)

if(NOT FVRT_WITH_CUDA)
  return()
endif()

add_library(fvrt-cuda MODULE ${kernels} runtime.cpp)
set_target_properties(fvrt-cuda PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  CUDA_STANDARD 17 # CMake 3.25.1 cannot ask nvcc for more
  CUDA_RUNTIME_LIBRARY None # libtorch's is shared
  CUDA_ARCHITECTURES "75-real;80-real;86-real;89-real;90")
target_compile_options(fvrt-cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math -lineinfo --compress-mode=size>)
target_link_libraries(fvrt-cuda PRIVATE fvrt_cuda_backend LibTorch::cuda)
# libtorch's own NVIDIA libraries are needed only where there is a GPU to run on.
target_link_options(fvrt-cuda PRIVATE LINKER:--no-undefined LINKER:--allow-shlib-undefined)
add_dependencies(fvrt-worker fvrt-cuda)
