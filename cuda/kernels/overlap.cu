#include "cuda/kernels/common.cuh"

namespace fvrt::cuda {
namespace {

__global__ void mark(Index images, Index count, const float* boxes, float iou, bool* overlapped) {
    if (const Index i = thread_number(); i < images * count)
        overlapped[i] = kernels::overlaps_earlier(boxes + i / count * count * 4, i % count, iou);
}

} // namespace

void find_overlaps(Index images, Index count, const float* boxes, float iou, bool* overlapped,
                   Stream stream) {
    launch("box overlap", mark, linear_grid(images * count, warp), stream, images, count, boxes,
           iou, overlapped);
}

} // namespace fvrt::cuda
