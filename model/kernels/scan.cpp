#include "model/kernels/kernels.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/scan.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

// Channels lie in the vector lanes. A sequence is walked by pixel index, a chunk at a time, and
// each chunk is finished for all channels while its pixels are in the cache.
struct Chunk {
    Index direction = 0;
    Index steps = 0;
    Index saved_offset = 0;
    std::array<Index, scan_chunk> pixel{};     ///< offset into u and y
    std::array<Index, scan_chunk> projected{}; ///< offset of this direction's r, B and C
};

Index chunk_count(const MapShape& shape) {
    return parts_of(shape.height * shape.width, scan_chunk);
}

Chunk locate(const ScanProblem& p, Index direction, Index number) {
    const auto [height, width, channels] = p.shape;
    const Index length = height * width;
    Chunk chunk;
    chunk.direction = direction;
    chunk.steps = std::min(scan_chunk, length - number * scan_chunk);
    chunk.saved_offset = (direction * chunk_count(p.shape) + number) * scan_states * channels;
    for (Index i = 0; i < chunk.steps; ++i) {
        const Index at = scan_pixel(height, width, direction, number * scan_chunk + i);
        chunk.pixel[i] = at * channels;
        chunk.projected[i] = (at * scan_directions + direction) * (p.rank + Index{2} * scan_states);
    }
    return chunk;
}

/// The step size ahead of its softplus.
HWY_INLINE Vector raw_step(const ScanProblem& p, const Chunk& chunk, Index i, Index c) {
    const Floats d;
    const Index channels = p.shape.channels;
    const float* r = p.in.projected + chunk.projected[i];
    const float* w = p.in.w_dt + chunk.direction * p.rank * channels + c;
    Vector sum = hn::LoadU(d, p.in.b_dt + chunk.direction * channels + c);
    for (Index k = 0; k < p.rank; ++k)
        sum = hn::MulAdd(hn::Set(d, r[k]), hn::LoadU(d, w + k * channels), sum);
    return sum;
}

/// Loads 16 vectors that lie `stride` apart.
HWY_INLINE void load_states(const float* from, Index stride, Vector* to) {
    for (Index n = 0; n < scan_states; ++n)
        to[n] = hn::LoadU(Floats{}, from + n * stride);
}

HWY_INLINE void store_states(const Vector* from, float* to, Index stride) {
    for (Index n = 0; n < scan_states; ++n)
        hn::StoreU(from[n], Floats{}, to + n * stride);
}

void forward_chunk(const ScanProblem& p, const Chunk& chunk, Index c, Vector* HWY_RESTRICT h,
                   float* HWY_RESTRICT y) {
    const Floats d;
    Vector decay[scan_states];
    load_states(p.in.decay + chunk.direction * scan_states * p.shape.channels + c, p.shape.channels,
                decay);
    Vector dt[scan_chunk];
    for (Index i = 0; i < chunk.steps; ++i)
        dt[i] = softplus(d, raw_step(p, chunk, i, c));
    for (Index i = 0; i < chunk.steps; ++i) {
        const float* b = p.in.projected + chunk.projected[i] + p.rank;
        const Vector dt2 = hn::Mul(dt[i], hn::Set(d, log2e));
        const Vector input = hn::Mul(dt[i], hn::LoadU(d, p.in.u + chunk.pixel[i] + c));
        Vector out = hn::Zero(d);
        for (Index n = 0; n < scan_states; ++n) {
            const Vector kept = exp2_negative(d, hn::Mul(dt2, decay[n]));
            h[n] = hn::MulAdd(kept, h[n], hn::Mul(input, hn::Set(d, b[n])));
            out = hn::MulAdd(h[n], hn::Set(d, b[scan_states + n]), out);
        }
        add_to(d, y + chunk.pixel[i] + c, out);
    }
}

/// Replays a chunk from its saved state, then walks it backwards. `carry` is the gradient of the
/// state. Gradients of r, B and C gather lane by lane in `wide`, to be summed once per chunk.
void backward_chunk(const ScanProblem& p, const Chunk& chunk, Index c, const float* saved,
                    const float* grad_y, Vector* HWY_RESTRICT carry, float* HWY_RESTRICT wide,
                    const ScanTensors<float>& grad) {
    const Floats d;
    const Index channels = p.shape.channels;
    const Index decay_offset = chunk.direction * scan_states * channels + c;
    Vector decay[scan_states];
    Vector grad_decay[scan_states];
    Vector h[scan_chunk + 1][scan_states];
    Vector kept[scan_chunk][scan_states];
    Vector dt[scan_chunk];
    Vector slope[scan_chunk];
    load_states(p.in.decay + decay_offset, channels, decay);
    load_states(grad.decay + decay_offset, channels, grad_decay);
    load_states(saved + chunk.saved_offset + c, channels, h[0]);

    for (Index i = 0; i < chunk.steps; ++i) {
        const Vector raw = raw_step(p, chunk, i, c);
        dt[i] = softplus(d, raw);
        slope[i] = sigmoid(d, raw);
    }
    for (Index i = 0; i < chunk.steps; ++i) {
        const float* b = p.in.projected + chunk.projected[i] + p.rank;
        const Vector dt2 = hn::Mul(dt[i], hn::Set(d, log2e));
        const Vector input = hn::Mul(dt[i], hn::LoadU(d, p.in.u + chunk.pixel[i] + c));
        for (Index n = 0; n < scan_states; ++n) {
            kept[i][n] = exp2_negative(d, hn::Mul(dt2, decay[n]));
            h[i + 1][n] = hn::MulAdd(kept[i][n], h[i][n], hn::Mul(input, hn::Set(d, b[n])));
        }
    }
    for (Index i = chunk.steps - 1; i >= 0; --i) {
        const float* r = p.in.projected + chunk.projected[i];
        const float* b = r + p.rank;
        float* wide_r = wide + i * (p.rank + Index{2} * scan_states) * lanes;
        float* wide_b = wide_r + p.rank * lanes;
        const Vector u = hn::LoadU(d, p.in.u + chunk.pixel[i] + c);
        const Vector gy = hn::LoadU(d, grad_y + chunk.pixel[i] + c);
        const Vector input = hn::Mul(dt[i], u);
        Vector grad_input = hn::Zero(d);
        Vector grad_dt = hn::Zero(d);
        for (Index n = 0; n < scan_states; ++n) {
            const Vector gh = hn::MulAdd(gy, hn::Set(d, b[scan_states + n]), carry[n]);
            add_to(d, wide_b + n * lanes, hn::Mul(gh, input));
            add_to(d, wide_b + (scan_states + n) * lanes, hn::Mul(gy, h[i + 1][n]));
            grad_input = hn::MulAdd(gh, hn::Set(d, b[n]), grad_input);
            carry[n] = hn::Mul(gh, kept[i][n]);
            const Vector grad_exponent = hn::Mul(carry[n], h[i][n]);
            grad_dt = hn::MulAdd(grad_exponent, decay[n], grad_dt);
            grad_decay[n] = hn::MulAdd(grad_exponent, dt[i], grad_decay[n]);
        }
        add_to(d, grad.u + chunk.pixel[i] + c, hn::Mul(grad_input, dt[i]));
        const Vector grad_raw = hn::Mul(hn::MulAdd(grad_input, u, grad_dt), slope[i]);
        add_to(d, grad.b_dt + chunk.direction * channels + c, grad_raw);
        for (Index k = 0; k < p.rank; ++k) {
            const Index w = (chunk.direction * p.rank + k) * channels + c;
            add_to(d, grad.w_dt + w, hn::Mul(grad_raw, hn::Set(d, r[k])));
            add_to(d, wide_r + k * lanes, hn::Mul(grad_raw, hn::LoadU(d, p.in.w_dt + w)));
        }
    }
    store_states(grad_decay, grad.decay + decay_offset, channels);
}

} // namespace

void forward(const ScanProblem& p, Span span, float* y, float* saved) {
    const Index channels = p.shape.channels;
    for (Index direction = 0; direction < scan_directions; ++direction) {
        std::vector<float> states(scan_states * channels, 0.0F);
        for (Index number = 0; number < chunk_count(p.shape); ++number) {
            const Chunk chunk = locate(p, direction, number);
            for (Index c = span.begin; c < span.end; c += lanes) {
                Vector h[scan_states];
                load_states(states.data() + c, channels, h);
                if (saved != nullptr)
                    store_states(h, saved + chunk.saved_offset + c, channels);
                forward_chunk(p, chunk, c, h, y);
                store_states(h, states.data() + c, channels);
            }
        }
    }
}

void backward(const ScanProblem& p, Span span, const float* saved, const float* grad_y,
              const ScanTensors<float>& grad) {
    const Index channels = p.shape.channels;
    const Index row = p.rank + Index{2} * scan_states;
    const auto wide = hwy::AllocateAligned<float>(scan_chunk * row * lanes);
    for (Index direction = 0; direction < scan_directions; ++direction) {
        std::vector<float> carries(scan_states * channels, 0.0F);
        for (Index number = chunk_count(p.shape) - 1; number >= 0; --number) {
            const Chunk chunk = locate(p, direction, number);
            std::fill_n(wide.get(), scan_chunk * row * lanes, 0.0F);
            for (Index c = span.begin; c < span.end; c += lanes) {
                Vector carry[scan_states];
                load_states(carries.data() + c, channels, carry);
                backward_chunk(p, chunk, c, saved, grad_y, carry, wide.get(), grad);
                store_states(carry, carries.data() + c, channels);
            }
            for (Index i = 0; i < chunk.steps; ++i)
                for (Index k = 0; k < row; ++k)
                    grad.projected[chunk.projected[i] + k] +=
                        sum_lanes(Floats{}, hn::Load(Floats{}, &wide[(i * row + k) * lanes]));
        }
    }
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(forward);
HWY_EXPORT(backward);

void scan_forward(const ScanProblem& problem, Span channels, float* y, float* saved) {
    HWY_DYNAMIC_DISPATCH(forward)(problem, channels, y, saved);
}

void scan_backward(const ScanProblem& problem, Span channels, const float* saved,
                   const float* grad_y, const ScanTensors<float>& grad) {
    HWY_DYNAMIC_DISPATCH(backward)(problem, channels, saved, grad_y, grad);
}

} // namespace fvrt::kernels
#endif
