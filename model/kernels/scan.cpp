#include "model/kernels/kernels.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/scan.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

// Channels lie in the vector lanes. A sequence is walked by pixel index, a chunk at a time, and
// each chunk is finished for all channels while its pixels are in the cache. States go through a
// chunk in groups that fit the registers.
constexpr Index terms = Index{2} * scan_states;
constexpr Index forward_group = lanes == 16 ? 8 : 4;
constexpr Index backward_group = lanes == 16 ? 4 : 2;

/// Offsets of a chunk's steps. Those past `steps` repeat the last.
struct Chunk {
    Index steps = 0;
    Index saved = 0;
    std::array<Index, scan_chunk> pixel;     ///< into u and y
    std::array<Index, scan_chunk> projected; ///< of this direction's r, B and C
};

void locate(const ScanProblem& p, Index direction, Index number, Chunk& chunk) {
    const auto [height, width, channels] = p.shape;
    const Index length = height * width;
    const Index first = number * scan_chunk;
    chunk.steps = std::min(scan_chunk, length - first);
    chunk.saved = (direction * parts_of(length, scan_chunk) + number) * scan_states * channels;
    const Index stride = (direction % 2 == 0 ? 1 : width) * (direction < 2 ? 1 : -1);
    Index at =
        scan_pixel(height, width, direction, direction < 2 ? first : length - first - chunk.steps);
    for (Index i = 0; i < scan_chunk; ++i) {
        chunk.pixel[i] = at * channels;
        chunk.projected[i] = (at * scan_directions + direction) * (p.rank + terms);
        if (i + 1 < chunk.steps) {
            at += stride;
            at += at >= length ? 1 - length : at < 0 ? length - 1 : 0; // on to the next column
        }
    }
}

/// One vector of channels in one chunk.
struct Piece {
    const Chunk* chunk;
    Index channel;
};

/// B and C of each step, copied because columns of a map compete for the same cache sets.
using Terms = std::array<std::array<float, terms>, scan_chunk>;

/// Calls body(piece, the next piece, terms) for all of a leg, and done(chunk) after each chunk.
template <typename Body, typename Done>
HWY_INLINE void for_pieces(const ScanProblem& p, const ScanLeg& leg, bool descending,
                           const Body& body, const Done& done) {
    const Index count = leg.chunks.end - leg.chunks.begin;
    std::array<Chunk, 2> chunks;
    const auto prepare = [&](Index k) HWY_ATTR {
        const Index visited = std::min(k, count - 1);
        locate(p, leg.direction,
               descending ? leg.chunks.end - 1 - visited : leg.chunks.begin + visited,
               chunks[k % 2]);
    };
    alignas(64) Terms bc;
    for (Index k = 0; k < count; ++k) {
        if (k == 0)
            prepare(0);
        prepare(k + 1);
        const Chunk& chunk = chunks[k % 2];
        for (Index i = 0; i < chunk.steps; ++i)
            for (Index n = 0; n < terms; n += lanes)
                hn::Store(hn::LoadU(Floats{}, p.in.projected + chunk.projected[i] + p.rank + n),
                          Floats{}, &bc[i][n]);
        for (Index c = leg.channels.begin; c < leg.channels.end; c += lanes)
            body(Piece{&chunk, c},
                 c + lanes < leg.channels.end ? Piece{&chunk, c + lanes}
                                              : Piece{&chunks[(k + 1) % 2], leg.channels.begin},
                 bc);
        done(chunk);
    }
}

HWY_INLINE void prefetch(const float* map, const Piece& piece, Index step) {
    __builtin_prefetch(map + piece.chunk->pixel[step] + piece.channel);
}

HWY_INLINE void prefetch_terms(const float* projected, Index rank, const Piece& piece, Index step) {
    const float* row = projected + piece.chunk->projected[step];
    __builtin_prefetch(row);
    __builtin_prefetch(row + rank + scan_states - 1);
    __builtin_prefetch(row + rank + terms - 1);
}

/// The step sizes ahead of their softplus.
HWY_INLINE void raw_steps(const ScanProblem& p, Index direction, const Piece& piece, Vector* raw) {
    constexpr Index together = 8;
    const Floats d;
    const Index channels = p.shape.channels;
    const float* w = p.in.w_dt + direction * p.rank * channels + piece.channel;
    for (Index first = 0; first < piece.chunk->steps; first += together) {
        Vector sums[together];
        for (Vector& sum : sums)
            sum = hn::LoadU(d, p.in.b_dt + direction * channels + piece.channel);
        for (Index k = 0; k < p.rank; ++k) {
            const Vector weight = hn::LoadU(d, w + k * channels);
#pragma GCC unroll 8
            for (Index i = 0; i < together; ++i)
                sums[i] =
                    hn::MulAdd(hn::Set(d, p.in.projected[piece.chunk->projected[first + i] + k]),
                               weight, sums[i]);
        }
        for (Index i = 0; i < together; ++i)
            raw[first + i] = sums[i];
    }
}

/// A group of states' values, from a tensor [16, E].
template <Index Count>
struct Group {
    HWY_INLINE Group(const float* from, Index stride, float factor = 1) {
#pragma GCC unroll 8
        for (Index n = 0; n < Count; ++n)
            values[n] = hn::Mul(hn::LoadU(Floats{}, from + n * stride), hn::Set(Floats{}, factor));
    }
    HWY_INLINE void store(float* to, Index stride) const {
#pragma GCC unroll 8
        for (Index n = 0; n < Count; ++n)
            hn::StoreU(values[n], Floats{}, to + n * stride);
    }
    HWY_INLINE Vector& operator[](Index n) {
        return values[n];
    }

    Vector values[Count];
};

void forward_piece(const ScanProblem& problem, const ScanLeg& leg, Piece piece, Piece next,
                   const Terms& bc, float* y, float* saved) {
    const ScanProblem p = problem;
    const Floats d;
    const Chunk& chunk = *piece.chunk;
    const Index channels = p.shape.channels;
    const Index steps = chunk.steps;
    const Index c = piece.channel;
    Vector dt[scan_chunk];
    Vector input[scan_chunk];
    Vector out[scan_chunk];
    raw_steps(p, leg.direction, piece, dt);
    for (Index i = 0; i < steps; ++i) {
        const Vector u = hn::LoadU(d, p.in.u + chunk.pixel[i] + c);
        dt[i] = softplus(d, dt[i]);
        input[i] = hn::Mul(dt[i], u);
        out[i] =
            leg.first ? hn::Mul(u, hn::LoadU(d, p.skip + c)) : hn::LoadU(d, y + chunk.pixel[i] + c);
    }
    for (Index first = 0; first < scan_states; first += forward_group) {
        const Index at = first * channels + c;
        Group<forward_group> rate(p.in.decay + leg.direction * scan_states * channels + at,
                                  channels, log2e);
        Group<forward_group> h(leg.carried + at, channels);
        if (saved != nullptr)
            h.store(saved + chunk.saved + at, channels);
        for (Index i = 0; i < steps; ++i) {
            if (first == 0) {
                prefetch(p.in.u, next, i);
                prefetch(y, next, i);
            } else if (first == forward_group && next.chunk != piece.chunk) {
                prefetch_terms(p.in.projected, p.rank, next, i);
            }
            const float* b = &bc[i][first];
            Vector sum = out[i];
#pragma GCC unroll 8
            for (Index n = 0; n < forward_group; ++n) {
                const Vector kept = exp2_negative(d, hn::Mul(dt[i], rate[n]));
                h[n] = hn::MulAdd(kept, h[n], hn::Mul(input[i], hn::Set(d, b[n])));
                sum = hn::MulAdd(h[n], hn::Set(d, b[scan_states + n]), sum);
            }
            out[i] = sum;
        }
        h.store(leg.carried + at, channels);
    }
    for (Index i = 0; i < steps; ++i)
        hn::StoreU(out[i], d, y + chunk.pixel[i] + c);
}

/// Replays a piece from its saved state, then walks it backwards. Gradients of r, B and C gather
/// lane by lane in `wide`, to be summed once for each chunk.
void backward_piece(const ScanProblem& problem, const ScanLeg& leg, Piece piece, Piece next,
                    const Terms& bc, const ScanGradients& gradients, float* HWY_RESTRICT wide) {
    const ScanProblem p = problem;
    const ScanGradients grad = gradients;
    const Floats d;
    const Chunk& chunk = *piece.chunk;
    const Index channels = p.shape.channels;
    const Index steps = chunk.steps;
    const Index c = piece.channel;
    const Index wide_row = (p.rank + terms) * lanes;
    Vector raw[scan_chunk];
    Vector dt[scan_chunk];
    Vector u[scan_chunk];
    Vector gy[scan_chunk];
    Vector grad_input[scan_chunk];
    Vector grad_dt[scan_chunk];
    raw_steps(p, leg.direction, piece, raw);
    for (Index i = 0; i < steps; ++i) {
        dt[i] = softplus(d, raw[i]);
        u[i] = hn::LoadU(d, p.in.u + chunk.pixel[i] + c);
        gy[i] = hn::LoadU(d, grad.y + chunk.pixel[i] + c);
        grad_input[i] = grad_dt[i] = hn::Zero(d);
    }

    for (Index first = 0; first < scan_states; first += backward_group) {
        const Index at = first * channels + c;
        const Index decay_at = leg.direction * scan_states * channels + at;
        Vector kept[scan_chunk][backward_group];
        Vector remains[scan_chunk][backward_group];
        Group<backward_group> rate(p.in.decay + decay_at, channels, log2e);
        Group<backward_group> h(grad.saved + chunk.saved + at, channels);
        for (Index i = 0; i < steps; ++i) {
            if (first == 0) {
                prefetch(p.in.u, next, i);
                prefetch(grad.y, next, i);
            } else if (first == backward_group) {
                prefetch(grad.of.u, piece, i);
                __builtin_prefetch(grad.saved + next.chunk->saved + i / 2 * channels +
                                   next.channel);
            } else if (next.chunk != piece.chunk) {
                prefetch_terms(first == 2 * backward_group ? p.in.projected : grad.of.projected,
                               p.rank, first == 2 * backward_group ? next : piece, i);
            }
            float* wide_c = wide + i * wide_row + (scan_states + first) * lanes;
            const Vector input = hn::Mul(dt[i], u[i]);
#pragma GCC unroll 4
            for (Index n = 0; n < backward_group; ++n) {
                kept[i][n] = exp2_negative(d, hn::Mul(dt[i], rate[n]));
                remains[i][n] = hn::Mul(kept[i][n], h[n]);
                h[n] = hn::MulAdd(input, hn::Set(d, bc[i][first + n]), remains[i][n]);
                add_to(d, wide_c + n * lanes, hn::Mul(gy[i], h[n]));
            }
        }
        Group<backward_group> decay(p.in.decay + decay_at, channels);
        Group<backward_group> grad_decay(grad.of.decay + decay_at, channels);
        Group<backward_group> carry(leg.carried + at, channels);
        for (Index i = steps - 1; i >= 0; --i) {
            const float* b = &bc[i][first];
            float* wide_b = wide + i * wide_row + first * lanes;
            const Vector input = hn::Mul(dt[i], u[i]);
#pragma GCC unroll 4
            for (Index n = 0; n < backward_group; ++n) {
                const Vector gh = hn::MulAdd(gy[i], hn::Set(d, b[scan_states + n]), carry[n]);
                add_to(d, wide_b + n * lanes, hn::Mul(gh, input));
                grad_input[i] = hn::MulAdd(gh, hn::Set(d, b[n]), grad_input[i]);
                carry[n] = hn::Mul(gh, kept[i][n]);
                const Vector grad_exponent = hn::Mul(gh, remains[i][n]);
                grad_dt[i] = hn::MulAdd(grad_exponent, decay[n], grad_dt[i]);
                grad_decay[n] = hn::MulAdd(grad_exponent, dt[i], grad_decay[n]);
            }
        }
        grad_decay.store(grad.of.decay + decay_at, channels);
        carry.store(leg.carried + at, channels);
    }

    Vector grad_bias = hn::Zero(d);
    Vector grad_skip = hn::Zero(d);
    for (Index i = 0; i < steps; ++i) {
        float* grad_u = grad.of.u + chunk.pixel[i] + c;
        const Vector before =
            leg.first ? hn::Mul(gy[i], hn::LoadU(d, p.skip + c)) : hn::LoadU(d, grad_u);
        hn::StoreU(hn::MulAdd(grad_input[i], dt[i], before), d, grad_u);
        grad_skip = hn::MulAdd(gy[i], u[i], grad_skip);
        raw[i] = hn::Mul(hn::MulAdd(grad_input[i], u[i], grad_dt[i]), sigmoid(d, raw[i]));
        grad_bias = hn::Add(grad_bias, raw[i]);
    }
    add_to(d, grad.of.b_dt + leg.direction * channels + c, grad_bias);
    if (leg.first)
        add_to(d, grad.skip + leg.direction * channels + c, grad_skip);
    for (Index k = 0; k < p.rank; ++k) {
        const Index at = (leg.direction * p.rank + k) * channels + c;
        const Vector weight = hn::LoadU(d, p.in.w_dt + at);
        Vector sum = hn::Zero(d);
        for (Index i = 0; i < steps; ++i) {
            sum = hn::MulAdd(raw[i], hn::Set(d, p.in.projected[chunk.projected[i] + k]), sum);
            add_to(d, wide + i * wide_row + (terms + k) * lanes, hn::Mul(raw[i], weight));
        }
        add_to(d, grad.of.w_dt + at, sum);
    }
}

} // namespace

void forward(const ScanProblem& p, const ScanLeg& leg, float* y, float* saved) {
    for_pieces(
        p, leg, leg.direction >= 2,
        [&](Piece piece, Piece next, const Terms& bc)
            HWY_ATTR { forward_piece(p, leg, piece, next, bc, y, saved); },
        [](const Chunk&) {});
}

void backward(const ScanProblem& p, const ScanLeg& leg, const ScanGradients& grad) {
    const Index wide_row = (p.rank + terms) * lanes;
    const auto wide = hwy::AllocateAligned<float>(scan_chunk * wide_row);
    std::fill_n(wide.get(), scan_chunk * wide_row, 0.0F);
    const auto sum_wide = [&](const Chunk& chunk) HWY_ATTR {
        const Floats d;
        for (Index i = 0; i < chunk.steps; ++i) {
            float* from = &wide[i * wide_row];
            float* to = grad.of.projected + chunk.projected[i];
            for (Index n = 0; n < terms; n += lanes)
                hn::StoreU(sums_of_vectors<lanes>(from + n * lanes), d, to + p.rank + n);
            for (Index k = 0; k < p.rank; ++k)
                to[k] = sum_lanes(d, hn::Load(d, from + (terms + k) * lanes));
            std::fill_n(from, wide_row, 0.0F);
        }
    };
    for_pieces(
        p, leg, leg.direction < 2,
        [&](Piece piece, Piece next, const Terms& bc)
            HWY_ATTR { backward_piece(p, leg, piece, next, bc, grad, wide.get()); },
        sum_wide);
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(forward);
HWY_EXPORT(backward);

void scan_forward(const ScanProblem& problem, const ScanLeg& leg, float* y, float* saved) {
    HWY_DYNAMIC_DISPATCH(forward)(problem, leg, y, saved);
}

void scan_backward(const ScanProblem& problem, const ScanLeg& leg, const ScanGradients& grad) {
    HWY_DYNAMIC_DISPATCH(backward)(problem, leg, grad);
}

} // namespace fvrt::kernels
#endif
