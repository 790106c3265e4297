find_package(hwy REQUIRED)
find_package(libjpeg-turbo REQUIRED)
# Debian ships OpenCV's package file only with all of its modules.
find_path(OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)

add_library(fvrt_kernels STATIC
  kernels/carafe.cpp
  kernels/depthwise.cpp
  kernels/layer_norm.cpp
  kernels/norm.cpp
  kernels/sampling.cpp
  kernels/scan.cpp
  kernels/tiles.cpp)
target_compile_options(fvrt_kernels PRIVATE -O3)
# AVX-512, AVX2 and the portable target.
target_compile_definitions(fvrt_kernels PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
target_link_libraries(fvrt_kernels PUBLIC hwy::hwy)

add_library(fvrt_model STATIC
  bench.cpp
  data/augment.cpp
  data/features.cpp
  data/image_source.cpp
  data/loader.cpp
  detector.cpp
  device/compute.cpp
  device/gpu.cpp
  loss/loss.cpp
  loss/matching.cpp
  nn/anchors.cpp
  nn/attention.cpp
  nn/backbones/adapter.cpp
  nn/backbones/mamba.cpp
  nn/backbones/mobilenet.cpp
  nn/backbones/parts.cpp
  nn/backbones/resnet.cpp
  nn/blocks.cpp
  nn/config.cpp
  nn/decoder.cpp
  nn/decoder_layer.cpp
  nn/dino.cpp
  nn/encoders/bi_fpn.cpp
  nn/encoders/hs_fpn.cpp
  nn/encoders/hybrid.cpp
  nn/encoders/paths.cpp
  nn/layers.cpp
  nn/memory.cpp
  nn/network.cpp
  nn/products.cpp
  ops/comparison.cpp
  ops/cpu_backend.cpp
  ops/cpu_scan.cpp
  ops/filter.cpp
  ops/linear.cpp
  ops/map.cpp
  ops/ops.cpp
  ops/outer_products.cpp
  ops/reference.cpp
  ops/streamed.cpp
  predictor.cpp
  profile.cpp
  train/checkpoint.cpp
  train/crew.cpp
  train/gradients.cpp
  train/learner.cpp
  train/optimizer.cpp
  train/published.cpp
  train/recipe.cpp
  train/scoring.cpp
  train/start.cpp
  train/team.cpp
  train/trainer.cpp)
target_precompile_headers(fvrt_model PRIVATE torch.h)
target_include_directories(fvrt_model SYSTEM PUBLIC ${OPENCV_INCLUDE_DIR})
# libtorch comes before OpenCV, whose reference BLAS would otherwise replace MKL's sgemm.
target_link_libraries(fvrt_model PUBLIC
  LibTorch::cpu fvrt_core fvrt_kernels ${OPENCV_IMGPROC} ${OPENCV_CORE} libjpeg-turbo::turbojpeg
  Threads::Threads ${CMAKE_DL_LIBS})
