# Two host builds of libfvrt-cuda.so, each in a folder of its own with a stand-in for the driver.
# A worker uses one if its folder is on LD_LIBRARY_PATH.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
set(CMAKE_AUTOMOC OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set_source_files_properties(${FVRT_CUDA_KERNELS} PROPERTIES LANGUAGE CXX
  COMPILE_OPTIONS "-fno-strict-aliasing;-Wno-unknown-pragmas")

add_library(fvrt_simulation OBJECT simulated_device.cpp simulated_gpu.cpp)
target_link_libraries(fvrt_simulation PUBLIC LibTorch::cpu)

function(fvrt_host_build name)
  add_library(${name} SHARED host/grid.cpp ${FVRT_CUDA_KERNELS})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME fvrt-cuda
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${name})
  target_include_directories(${name} PRIVATE host)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PUBLIC ${ARGN} PRIVATE LINKER:-Bsymbolic-functions)
  target_link_libraries(${name} PRIVATE fvrt_cuda_backend fvrt_simulation Boost::context)
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink libfvrt-cuda.so ${PROJECT_BINARY_DIR}/${name}/libcuda.so.1)
endfunction()

fvrt_host_build(simulated_gpu)
fvrt_host_build(sanitized_gpu -fsanitize=address,undefined -fno-sanitize-recover=all)
