# Enables CUDA if nvcc is present and suits libtorch. Sets FVRT_WITH_CUDA and defines LibTorch::cuda.
set(FVRT_WITH_CUDA OFF)
macro(build_for_the_cpu_only reason)
  message(NOTICE "This build is for the CPU only: ${reason}.")
  return()
endmacro()

find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin)
if(NOT CMAKE_CUDA_COMPILER)
  build_for_the_cpu_only("nvcc was not found")
endif()
if(NOT EXISTS ${LibTorch_LIBRARY_DIR}/libtorch_cuda.so)
  build_for_the_cpu_only("the libtorch in ${LibTorch_LIBRARY_DIR} has no CUDA")
endif()
file(STRINGS ${LibTorch_LIBRARY_DIR}/libc10_cuda.so runtime REGEX "^libcudart.*so\\.[0-9]+$" LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+$" major "${runtime}")
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE version)
if(NOT version MATCHES "release ${major}\\.")
  set(reason "libtorch needs the nvcc of CUDA ${major}, which ${CMAKE_CUDA_COMPILER} is not")
  unset(CMAKE_CUDA_COMPILER CACHE)
  build_for_the_cpu_only("${reason}")
endif()

set(CMAKE_CUDA_ARCHITECTURES 75)
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

# A wheel keeps NVIDIA's libraries beside itself. NCCL's header decides the layout of libtorch's
# classes, so it must be the one that libtorch was built with.
set(nvidia ${LibTorch_LIBRARY_DIR}/../../nvidia)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nvidia}/nccl/include ${CUDAToolkit_INCLUDE_DIRS}
          NO_CACHE REQUIRED)
find_library(CUDA_RUNTIME NAMES ${runtime} cudart HINTS ${nvidia}/cu${major}/lib
             ${CUDAToolkit_LIBRARY_DIR} NO_CACHE REQUIRED)

add_library(LibTorch::cuda INTERFACE IMPORTED GLOBAL)
target_include_directories(LibTorch::cuda INTERFACE ${NCCL_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(LibTorch::cuda INTERFACE USE_C10D_NCCL)
target_link_libraries(LibTorch::cuda INTERFACE ${LibTorch_LIBRARY_DIR}/libtorch_cuda.so
  ${LibTorch_LIBRARY_DIR}/libc10_cuda.so ${CUDA_RUNTIME} LibTorch::cpu)
set(FVRT_WITH_CUDA ON)
