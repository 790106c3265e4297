#include "model/ops/comparison.h"

#include "model/ops/reference.h"

#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/autograd.h>

namespace fvrt::ops {
namespace {

using Function = std::function<Tensor(const Tensors&)>;

Tensor fused_scan(const Tensors& in) {
    return selective_scan(in[0], in[1], in[2], in[3], in[4], in[5]);
}

Tensor optional(const Tensors& in, size_t index) {
    return index < in.size() ? in[index] : Tensor();
}

class Comparison {
public:
    Comparison(at::Device device, at::ScalarType type, Extent extent)
        : m_device(device), m_type(type), m_extent(extent) {}

    /// With `long_memory`, some states outlast thousands of steps.
    Tensors scan_inputs(bool long_memory) {
        const auto [b, h, w, c] = m_extent;
        const int64_t rank = 1 + c / 32;
        return {map(),
                normal({b, h, w, 4, rank + 32}).to(m_type),
                normal({4, rank, c}),
                normal({4, c}) * 2 - (long_memory ? 6 : 3),
                -normal({4, 16, c}).exp(),
                normal({c})};
    }

    void depthwise_convolutions() {
        for (const Activation activation : {Activation::None, Activation::Gelu}) {
            for (const bool gated : {false, true}) {
                Tensors in{map(), normal({9, channels()}), normal({channels()})};
                if (gated)
                    in.push_back(map());
                const auto with = [=](auto op) {
                    return [=](const Tensors& t) {
                        return op(t[0], t[1], t[2], activation, optional(t, 3));
                    };
                };
                compare("depthwise convolution", in, with(depthwise), with(reference::depthwise));
            }
        }
    }

    void batch_norms() {
        const Tensor running = uniform({2, channels()}) + 0.5;
        for (const Activation activation :
             {Activation::None, Activation::Silu, Activation::Gelu, Activation::Relu}) {
            for (const bool own : {false, true}) {
                compare(
                    "BatchNorm",
                    {map() * 3 + (own ? 10 : 0), normal({channels()}), normal({channels()})},
                    [&](const Tensors& t) {
                        return batch_norm(t[0], t[1], t[2],
                                          own ? channel_moments(t[0]) : running.to(m_device), 1e-3,
                                          activation, own);
                    },
                    [&](const Tensors& t) {
                        return reference::batch_norm(
                            t[0], t[1], t[2], own ? reference::channel_moments(t[0]) : running,
                            1e-3, activation);
                    });
            }
        }
    }

    void layer_norms() {
        const auto with = [](auto op) {
            return [=](const Tensors& t) { return op(t[0], t[1], t[2], 1e-5, optional(t, 3)); };
        };
        const Tensor weight = normal({channels()});
        const Tensor bias = normal({channels()});
        compare("LayerNorm", {map() + 3, weight, bias}, with(layer_norm),
                with(reference::layer_norm));
        compare("gated LayerNorm", {normal(m_extent), weight, bias, map()}, with(layer_norm),
                with(reference::layer_norm));
    }

    void upsampling() {
        const auto with = [](auto op) { return [=](const Tensors& t) { return op(t[0], t[1]); }; };
        const auto [b, h, w, c] = m_extent;
        compare("CARAFE", {map(), normal({b, h, w, 25, 4}).to(m_type)}, with(carafe),
                with(reference::carafe));
    }

    void sampling() {
        const auto with = [](auto op) {
            return [=](const Tensors& t) { return op(t[0], t[1], at::TensorList(t).slice(2)); };
        };
        const int64_t b = m_extent[0];
        compare("deformable sampling",
                {uniform({b, 7, 3, 8, 2}) * 1.6 - 0.3, uniform({b, 7, 3, 8}), map(),
                 normal({b, 2, 3, 5}).to(m_type)},
                with(deformable_sample), with(reference::deformable_sample));
    }

    void overlaps() {
        const Tensor boxes = uniform({m_extent[0], 70, 4}) * 0.4 + 0.2;
        expect("box overlap", overlapped(boxes.to(m_device), 0.6),
               reference::overlapped(boxes.to(at::kDouble), 0.6), 0.5);
    }

    /// `plain` runs on the CPU, on copies of the same values in the type `exact`.
    void compare(const std::string& name, const Tensors& values, const Function& fused,
                 const Function& plain, at::ScalarType exact = at::kDouble) {
        const at::AutoGradMode with_gradients(true);
        Tensors own;
        Tensors copies;
        for (const Tensor& value : values) {
            own.push_back(value.to(m_device).detach().requires_grad_());
            copies.push_back(value.to(exact).detach().requires_grad_());
        }
        const Tensor actual = fused(own);
        const Tensor expected = plain(copies);
        // bfloat16 keeps eight bits, and some backward passes round an intermediate map as well.
        const bool narrow = m_type == at::kBFloat16;
        expect(name, actual, expected, actual.scalar_type() == at::kFloat ? 5e-5 : 6e-3);
        if (actual.sizes() != expected.sizes())
            return;
        const Tensor upstream = normal(actual.sizes()).to(actual.scalar_type());
        const Tensors found = torch::autograd::grad({actual}, own, {upstream.to(m_device)});
        const Tensors wanted = torch::autograd::grad({expected}, copies, {upstream.to(exact)},
                                                     false, false, /*allow_unused=*/true);
        for (size_t i = 0; i < found.size(); ++i)
            expect(c10::str("gradient ", i + 1, " of ", name), found[i],
                   wanted[i].defined() ? wanted[i] : at::zeros_like(copies[i]),
                   narrow && values[i].scalar_type() == m_type ? 1.2e-2 : 2e-4);
    }

    std::vector<std::string> differences;

private:
    void expect(const std::string& name, const Tensor& actual, const Tensor& expected,
                double tolerance) {
        if (const double gap = relative_gap(actual, expected); gap > tolerance)
            differences.push_back(c10::str(name, " is off by ", gap, " on a ", m_type, " map of ",
                                           at::IntArrayRef(m_extent)));
    }

    int64_t channels() const { return m_extent[3]; }
    Tensor normal(at::IntArrayRef shape) { return at::randn(shape, m_generator); }
    Tensor uniform(at::IntArrayRef shape) { return at::rand(shape, m_generator); }
    Tensor map() { return normal(m_extent).to(m_type); }

    at::Device m_device;
    at::ScalarType m_type;
    Extent m_extent;
    at::Generator m_generator = at::detail::createCPUGenerator(5);
};

} // namespace

double relative_gap(const Tensor& actual, const Tensor& expected) {
    if (actual.sizes() != expected.sizes())
        return std::numeric_limits<double>::infinity();
    if (actual.numel() == 0)
        return 0;
    const Tensor wanted = expected.detach().cpu().to(at::kDouble);
    const Tensor share = (actual.detach().cpu().to(at::kDouble) - wanted).abs().max() /
                         wanted.abs().max().clamp_min(1e-3);
    return share.nan_to_num(1e300).item<double>();
}

std::vector<Extent> awkward_extents() {
    return {{1, 1, 1, 16}, {0, 3, 2, 8},    {2, 5, 9, 21},  {1, 8, 8, 48},
            {3, 7, 1, 3},  {1, 13, 23, 32}, {1, 3, 5, 300}, {1, 2, 2, 1284}};
}

std::vector<std::string> compare_operators(at::Device device, at::ScalarType type, Extent extent) {
    Comparison comparison(device, type, extent);
    comparison.compare("the scan", comparison.scan_inputs(false), fused_scan, [](const Tensors& t) {
        return reference::selective_scan(t[0], t[1], t[2], t[3], t[4], t[5]);
    });
    comparison.depthwise_convolutions();
    comparison.batch_norms();
    comparison.layer_norms();
    comparison.upsampling();
    comparison.sampling();
    comparison.overlaps();
    return comparison.differences;
}

std::vector<std::string> compare_long_scan(at::Device device, at::ScalarType type, Extent extent) {
    Comparison comparison(device, type, extent);
    comparison.compare("the scan", comparison.scan_inputs(true), fused_scan, fused_scan,
                       at::kFloat);
    return comparison.differences;
}

} // namespace fvrt::ops
