#include "model/ops/ops.h"

#include "model/kernels/kernels.h"

#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

// What a backend implements: a forward and a backward for each operator, on dense tensors.
TORCH_LIBRARY(fvrt, m) {
    m.def("scan(Tensor[] inputs, bool save) -> Tensor[]");
    m.def("scan_backward(Tensor[] inputs, Tensor saved, Tensor grad) -> Tensor[]");
    m.def("depthwise(Tensor x, Tensor taps, Tensor bias) -> Tensor");
    m.def("depthwise_parameter_grad(Tensor x, Tensor grad) -> Tensor");
    m.def("moments(Tensor x) -> Tensor");
    m.def("norm(Tensor x, Tensor constants, bool silu) -> Tensor");
    m.def("norm_backward(Tensor x, Tensor constants, Tensor inverse_std, bool silu, "
          "bool own_moments, Tensor grad) -> Tensor[]");
    m.def("carafe(Tensor x, Tensor weights) -> Tensor");
    m.def("carafe_backward(Tensor x, Tensor weights, Tensor grad) -> Tensor[]");
    m.def("sample(Tensor[] inputs, int[] level_sizes) -> Tensor");
    m.def("sample_backward(Tensor[] inputs, int[] level_sizes, Tensor grad) -> Tensor[]");
}

namespace fvrt::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::Function;
using Tensors = std::vector<Tensor>;
using In = const Tensor&;

template <typename Signature>
class Backend;

/// Calls an operator's implementation for the device of its arguments.
template <typename Result, typename... Arguments>
class Backend<Result(Arguments...)> {
public:
    explicit Backend(const char* name)
        : m_handle(c10::Dispatcher::singleton()
                       .findSchemaOrThrow(name, "")
                       .typed<Result(Arguments...)>()) {}

    Result operator()(Arguments... arguments) const {
        const at::AutoDispatchBelowADInplaceOrView below_autograd;
        return m_handle.call(arguments...);
    }

private:
    c10::TypedOperatorHandle<Result(Arguments...)> m_handle;
};

struct Scan : Function<Scan> {
    static Tensor forward(AutogradContext* ctx, In u, In projected, In w_dt, In b_dt, In decay,
                          bool save) {
        static const Backend<Tensors(at::TensorList, bool)> run("fvrt::scan");
        const Tensors result = run({u, projected, w_dt, b_dt, decay}, save);
        ctx->save_for_backward({u, projected, w_dt, b_dt, decay, result[1]});
        return result[0];
    }

    static Tensors backward(AutogradContext* ctx, const Tensors& grad) {
        static const Backend<Tensors(at::TensorList, In, In)> run("fvrt::scan_backward");
        const Tensors saved = ctx->get_saved_variables();
        Tensors result = run(at::TensorList(saved).slice(0, 5), saved[5], grad[0].contiguous());
        result.emplace_back();
        return result;
    }
};

struct Depthwise : Function<Depthwise> {
    static Tensor convolve(In x, In taps, In bias) {
        static const Backend<Tensor(In, In, In)> run("fvrt::depthwise");
        return run(x, taps, bias);
    }

    static Tensor forward(AutogradContext* ctx, In x, In taps, In bias) {
        ctx->save_for_backward({x, taps});
        return convolve(x, taps, bias);
    }

    static Tensors backward(AutogradContext* ctx, const Tensors& grad) {
        static const Backend<Tensor(In, In)> run("fvrt::depthwise_parameter_grad");
        const Tensors saved = ctx->get_saved_variables();
        const Tensor g = grad[0].contiguous();
        const Tensor parameters = run(saved[0], g);
        return {convolve(g, saved[1].flip(0), at::zeros_like(parameters[9])),
                parameters.narrow(0, 0, 9), parameters[9]};
    }
};

struct Norm : Function<Norm> {
    static Tensor forward(AutogradContext* ctx, In x, In weight, In bias, In mean, In inverse_std,
                          bool silu, bool own_moments) {
        static const Backend<Tensor(In, In, bool)> run("fvrt::norm");
        const Tensor constants = at::stack({mean, weight * inverse_std, bias});
        ctx->save_for_backward({x, constants, inverse_std});
        ctx->saved_data["silu"] = silu;
        ctx->saved_data["own"] = own_moments;
        return run(x, constants, silu);
    }

    static Tensors backward(AutogradContext* ctx, const Tensors& grad) {
        static const Backend<Tensors(In, In, In, bool, bool, In)> run("fvrt::norm_backward");
        const Tensors saved = ctx->get_saved_variables();
        Tensors result = run(saved[0], saved[1], saved[2], ctx->saved_data["silu"].toBool(),
                             ctx->saved_data["own"].toBool(), grad[0].contiguous());
        result.resize(7);
        return result;
    }
};

struct Carafe : Function<Carafe> {
    static Tensor forward(AutogradContext* ctx, In x, In weights) {
        static const Backend<Tensor(In, In)> run("fvrt::carafe");
        ctx->save_for_backward({x, weights});
        return run(x, weights);
    }

    static Tensors backward(AutogradContext* ctx, const Tensors& grad) {
        static const Backend<Tensors(In, In, In)> run("fvrt::carafe_backward");
        const Tensors saved = ctx->get_saved_variables();
        return run(saved[0], saved[1], grad[0].contiguous());
    }
};

struct Sample : Function<Sample> {
    static Tensor forward(AutogradContext* ctx, In values, In locations, In weights,
                          at::IntArrayRef level_sizes) {
        static const Backend<Tensor(at::TensorList, at::IntArrayRef)> run("fvrt::sample");
        ctx->save_for_backward({values, locations, weights});
        ctx->saved_data["sizes"] = level_sizes;
        return run({values, locations, weights}, level_sizes);
    }

    static Tensors backward(AutogradContext* ctx, const Tensors& grad) {
        static const Backend<Tensors(at::TensorList, at::IntArrayRef, In)> run(
            "fvrt::sample_backward");
        Tensors result = run(ctx->get_saved_variables(), ctx->saved_data["sizes"].toIntVector(),
                             grad[0].contiguous());
        result.emplace_back();
        return result;
    }
};

void check_shape(const Tensor& tensor, at::IntArrayRef shape, const char* name) {
    TORCH_CHECK(tensor.sizes() == shape, name, " has shape ", tensor.sizes(), ", not ", shape);
}

} // namespace

Tensor selective_scan(const Tensor& u, const Tensor& projected, const Tensor& w_dt,
                      const Tensor& b_dt, const Tensor& a_log) {
    using namespace kernels;
    const int64_t channels = u.size(3);
    const int64_t rank = w_dt.size(2);
    check_shape(projected,
                {u.size(0), u.size(1), u.size(2), scan_directions, rank + 2 * scan_states},
                "projected");
    check_shape(w_dt, {scan_directions, channels, rank}, "w_dt");
    check_shape(b_dt, {scan_directions, channels}, "b_dt");
    check_shape(a_log, {scan_directions * channels, scan_states}, "a_log");

    const int64_t extra = -channels & (scan_channel_block - 1);
    const auto padded = [extra](const Tensor& t) {
        return (extra == 0 ? t : at::constant_pad_nd(t, {0, extra})).contiguous();
    };
    const Tensor decay = -a_log.exp().view({scan_directions, channels, scan_states});
    const Tensor y =
        Scan::apply(padded(u), projected.contiguous(), padded(w_dt.transpose(1, 2)), padded(b_dt),
                    padded(decay.transpose(1, 2)), at::GradMode::is_enabled());
    return extra == 0 ? y : y.narrow(3, 0, channels);
}

Tensor depthwise(const Tensor& x, const Tensor& weight, const Tensor& bias) {
    check_shape(weight, {x.size(3), 1, 3, 3}, "weight");
    check_shape(bias, {x.size(3)}, "bias");
    return Depthwise::apply(x.contiguous(), weight.flatten(1).t().contiguous(), bias.contiguous());
}

Tensor channel_moments(const Tensor& x) {
    static const Backend<Tensor(In)> run("fvrt::moments");
    return run(x.detach().contiguous());
}

Tensor batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance, const Tensor& weight,
                  const Tensor& bias, double eps, bool silu, bool own_moments) {
    check_shape(mean, {x.size(-1)}, "mean");
    return Norm::apply(x.contiguous(), weight, bias, mean, (variance + eps).rsqrt_(), silu,
                       own_moments);
}

Tensor carafe(const Tensor& x, const Tensor& logits) {
    check_shape(logits, {x.size(0), x.size(1), x.size(2), 4, 25}, "logits");
    return Carafe::apply(x.contiguous(), logits.softmax(-1).contiguous());
}

Tensor deformable_sample(const Tensor& values, at::IntArrayRef level_sizes, const Tensor& locations,
                         const Tensor& weights) {
    int64_t tokens = 0;
    for (size_t i = 0; i + 1 < level_sizes.size(); i += 2)
        tokens += level_sizes[i] * level_sizes[i + 1];
    check_shape(values, {weights.size(0), tokens, weights.size(2), values.size(3)}, "values");
    check_shape(locations, {weights.size(0), weights.size(1), weights.size(2), weights.size(3), 2},
                "locations");
    return Sample::apply(values.contiguous(), locations.contiguous(), weights.contiguous(),
                         level_sizes);
}

} // namespace fvrt::ops
