#include "cuda/kernels/common.cuh"

// A warp has one level of one head of one query, and its lanes share that level's channels.
namespace fvrt::cuda {
namespace {

using kernels::Corner;
using kernels::SamplingShape;

__host__ __device__ Index task_count(const SamplingShape& s) {
    return s.images * s.queries * s.heads * s.levels;
}

struct Task {
    __device__ Task(const SamplingShape& s, int number)
        : level(number % static_cast<int>(s.levels)), map(s.maps[level]),
          first_point(number * s.points) {
        const int slot = number / static_cast<int>(s.levels);
        const int query = slot / static_cast<int>(s.heads); // counted through the batch
        row = (slot % static_cast<int>(s.heads) * s.images * s.queries + query) * s.columns;
        image = query / static_cast<int>(s.queries) * map.height * map.width * map.channels;
    }

    int level;
    MapShape map;
    Index first_point;
    Index row;   ///< offset into the result
    Index image; ///< offset into the map
};

template <typename T>
__global__ void sample(const __grid_constant__ SamplingProblem<T> p, T* y) {
    const SamplingShape& s = p.shape;
    if (thread_number() / warp >= task_count(s))
        return;
    const Task task(s, static_cast<int>(thread_number() / warp));
    const int lane = static_cast<int>(threadIdx.x) % warp;
    const T* map = p.in.maps[task.level] + task.image;
    // One channel past the last stands for a map of ones.
    for (int c = lane; c <= task.map.channels; c += warp) {
        const bool coverage = c == task.map.channels;
        float sum = 0;
        for (Index point = task.first_point; point < task.first_point + s.points; ++point) {
            const float weight = p.in.weights[point];
            kernels::for_corners(task.map, p.in.locations + 2 * point, [&](const Corner& corner) {
                const float value = coverage ? 1 : widen(map[corner.pixel * task.map.channels + c]);
                sum += weight * corner.share * value;
            });
        }
        const Index column =
            coverage ? s.first_column[s.levels] + task.level : s.first_column[task.level] + c;
        y[task.row + column] = narrow<T>(sum);
    }
    if (const Index padding = s.first_column[s.levels] + s.levels + lane;
        task.level == 0 && padding < s.columns)
        y[task.row + padding] = narrow<T>(0);
}

template <typename T>
__global__ void differentiate(const __grid_constant__ SamplingProblem<T> p, const T* grad_y,
                              const __grid_constant__ SamplingTensors<float, float> grad) {
    const SamplingShape& s = p.shape;
    if (thread_number() / warp >= task_count(s))
        return;
    const Task task(s, static_cast<int>(thread_number() / warp));
    const int lane = static_cast<int>(threadIdx.x) % warp;
    const T* upstream = grad_y + task.row + s.first_column[task.level];
    const float grad_coverage =
        lane == 0 ? widen(grad_y[task.row + s.first_column[s.levels] + task.level]) : 0;
    for (Index point = task.first_point; point < task.first_point + s.points; ++point) {
        const float weight = p.in.weights[point];
        float sums[3] = {};
        kernels::for_corners(task.map, p.in.locations + 2 * point, [&](const Corner& corner) {
            const Index pixel = task.image + corner.pixel * task.map.channels;
            float total = grad_coverage;
            for (int c = lane; c < task.map.channels; c += warp) {
                const float g = widen(upstream[c]);
                total += g * widen(p.in.maps[task.level][pixel + c]);
                atomicAdd(grad.maps[task.level] + pixel + c, g * weight * corner.share);
            }
            sums[0] += total * corner.share;
            sums[1] += total * weight * corner.slope_x;
            sums[2] += total * weight * corner.slope_y;
        });
#pragma unroll
        for (float& sum : sums)
            sum = lane_sum(sum);
        if (lane == 0) {
            grad.weights[point] = sums[0];
            grad.locations[2 * point] = sums[1];
            grad.locations[2 * point + 1] = sums[2];
        }
    }
}

} // namespace

template <typename T>
void sampling_forward(const SamplingProblem<T>& p, T* y, Stream stream) {
    launch("deformable sampling", sample<T>, linear_grid(task_count(p.shape) * warp), stream, p, y);
}

template <typename T>
void sampling_backward(const SamplingProblem<T>& p, const T* grad_y,
                       const SamplingTensors<float, float>& grad, Stream stream) {
    launch("deformable sampling's backward", differentiate<T>,
           linear_grid(task_count(p.shape) * warp), stream, p, grad_y, grad);
}

template void sampling_forward(const SamplingProblem<float>&, float*, Stream);
template void sampling_forward(const SamplingProblem<Bfloat16>&, Bfloat16*, Stream);
template void sampling_backward(const SamplingProblem<float>&, const float*,
                                const SamplingTensors<float, float>&, Stream);
template void sampling_backward(const SamplingProblem<Bfloat16>&, const Bfloat16*,
                                const SamplingTensors<float, float>&, Stream);

} // namespace fvrt::cuda
