#include "model/ops/ops.h"

#include "model/device/gpu.h"

#include <ATen/record_function.h>
#include <torch/csrc/autograd/custom_function.h>

namespace fvrt::ops {
namespace {

using torch::autograd::AutogradContext;

const Backend& backend_for(const Tensor& tensor) {
    return tensor.is_cpu() ? cpu_backend() : gpu().backend();
}

/// One use of an operator.
struct Call : torch::CustomClassHolder {
    Call(const char* title, const Operator& kernels, const Settings& chosen, Tensor none)
        : name(title), op(kernels), settings(chosen), empty(std::move(none)) {}

    const char* name;
    Operator op;
    Settings settings;
    Tensor empty; ///< the result, if that has no elements

    Output forward(Inputs in) const {
        RECORD_FUNCTION(name, c10::ArrayRef<const c10::IValue>());
        return empty.defined() ? Output{at::empty_like(empty)} : op.forward(in, settings);
    }

    Tensors backward(Inputs in, const Tensor& saved, const Tensor& grad) const {
        RECORD_FUNCTION(std::string(name) + " backward", c10::ArrayRef<const c10::IValue>());
        if (!empty.defined())
            return op.backward(in, settings, saved, grad.contiguous());
        return c10::fmap(in, [](const Tensor& input) { return at::zeros_like(input); });
    }
};

struct Differentiated : torch::autograd::Function<Differentiated> {
    static Tensor forward(AutogradContext* ctx, Inputs in, const c10::intrusive_ptr<Call>& call) {
        const Output output = call->forward(in);
        Tensors kept = in.vec();
        kept.push_back(output.saved);
        ctx->save_for_backward(std::move(kept));
        ctx->saved_data["call"] = c10::IValue::make_capsule(call);
        return output.value;
    }

    static Tensors backward(AutogradContext* ctx, const Tensors& grad) {
        const Tensors kept = ctx->get_saved_variables();
        const auto call =
            c10::static_intrusive_pointer_cast<Call>(ctx->saved_data["call"].toCapsule());
        Tensors result =
            call->backward(Inputs(kept).slice(0, kept.size() - 1), kept.back(), grad[0]);
        result.resize(kept.size());
        return result;
    }
};

/// `like` and `shape` describe the result.
Tensor run(const char* name, Operator Backend::*op, Tensors in, const Settings& settings,
           const Tensor& like, at::IntArrayRef shape) {
    if (!in.back().defined())
        in.pop_back();
    for (Tensor& input : in) {
        TORCH_CHECK(input.device() == like.device(), name, " got tensors on ", input.device(),
                    " and ", like.device());
        input = input.contiguous();
    }
    const auto call = c10::make_intrusive<Call>(
        name, backend_for(like).*op, settings,
        c10::multiply_integers(shape) == 0 ? like.new_empty(shape) : Tensor());
    return at::GradMode::is_enabled() ? Differentiated::apply(Inputs(in), call)
                                      : call->forward(in).value;
}

void check(const Tensor& tensor, const char* name, at::IntArrayRef shape,
           at::ScalarType type = at::kFloat) {
    TORCH_CHECK(tensor.sizes() == shape, name, " has shape ", tensor.sizes(), ", not ", shape);
    TORCH_CHECK(tensor.scalar_type() == type, name, " is ", tensor.scalar_type(), ", not ", type);
}

} // namespace

Tensor selective_scan(const Tensor& u, const Tensor& projected, const Tensor& w_dt,
                      const Tensor& b_dt, const Tensor& decay, const Tensor& skip) {
    constexpr int64_t directions = kernels::scan_directions;
    constexpr int64_t states = kernels::scan_states;
    const int64_t channels = u.size(3);
    const int64_t rank = w_dt.size(1);
    check(projected, "projected", {u.size(0), u.size(1), u.size(2), directions, rank + 2 * states},
          u.scalar_type());
    check(w_dt, "w_dt", {directions, rank, channels});
    check(b_dt, "b_dt", {directions, channels});
    check(decay, "decay", {directions, states, channels});
    check(skip, "skip", {channels});
    return run("scan", &Backend::scan, {u, projected, w_dt, b_dt, decay, skip},
               {.training = at::GradMode::is_enabled()}, skip, u.sizes());
}

Tensor depthwise(const Tensor& x, const Tensor& taps, const Tensor& bias, Activation activation,
                 const Tensor& gate) {
    check(taps, "taps", {9, x.size(3)});
    check(bias, "bias", {x.size(3)});
    if (gate.defined())
        check(gate, "gate", x.sizes(), x.scalar_type());
    return run("depthwise", &Backend::depthwise, {x, taps, bias, gate}, {activation}, x, x.sizes());
}

Tensor channel_moments(const Tensor& x) {
    RECORD_FUNCTION("moments", c10::ArrayRef<const c10::IValue>());
    return x.numel() == 0 ? x.new_zeros({2, x.size(-1)}, at::kFloat)
                          : backend_for(x).moments(x.detach().contiguous());
}

Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& moments,
                  double eps, Activation activation, bool own_moments) {
    check(weight, "weight", {x.size(-1)});
    check(bias, "bias", {x.size(-1)});
    check(moments, "moments", {2, x.size(-1)});
    return run("batch_norm", &Backend::batch_norm, {x, weight, bias, moments},
               {activation, eps, own_moments}, x, x.sizes());
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps,
                  const Tensor& gate) {
    check(weight, "weight", {x.size(-1)});
    check(bias, "bias", {x.size(-1)});
    if (gate.defined())
        check(x, "x", gate.sizes());
    return run("layer_norm", &Backend::layer_norm, {x, weight, bias, gate}, {.eps = eps},
               gate.defined() ? gate : x, x.sizes());
}

Tensor carafe(const Tensor& x, const Tensor& logits) {
    check(logits, "logits", {x.size(0), x.size(1), x.size(2), kernels::carafe_taps, 4},
          x.scalar_type());
    return run("carafe", &Backend::carafe, {x, logits}, {}, x,
               {x.size(0), 2 * x.size(1), 2 * x.size(2), x.size(3)});
}

Tensor deformable_sample(const Tensor& locations, const Tensor& weights, at::TensorList maps) {
    TORCH_CHECK(!maps.empty() && maps.size() <= kernels::most_levels, "too many or too few maps");
    Tensors in{locations, weights};
    for (const Tensor& map : maps) {
        check(map, "a map", {weights.size(0), map.size(1), map.size(2), map.size(3)},
              maps[0].scalar_type());
        in.push_back(map);
    }
    const kernels::SamplingShape s = sampling_shape(in);
    check(weights, "weights", {s.images, s.queries, s.heads, s.levels * s.points});
    check(locations, "locations", {s.images, s.queries, s.heads, s.levels * s.points, 2});
    return run("sample", &Backend::sample, std::move(in), {}, maps[0],
               {s.heads, s.images, s.queries, s.columns});
}

Tensor overlapped(const Tensor& boxes, double iou) {
    check(boxes, "boxes", {boxes.size(0), boxes.size(1), 4});
    return boxes.numel() == 0 ? boxes.new_empty({boxes.size(0), boxes.size(1)}, at::kBool)
                              : backend_for(boxes).overlapped(boxes.detach().contiguous(), iou);
}

} // namespace fvrt::ops
