#include "model/ops/linear.h"

#include "model/ops/cpu_tasks.h"
#include "model/ops/filter.h"
#include "model/ops/outer_products.h"

#include <ATen/record_function.h>
#include <torch/csrc/autograd/custom_function.h>

namespace fvrt::ops {
namespace {

using torch::autograd::AutogradContext;

struct Product : torch::autograd::Function<Product> {
    static Tensor forward(AutogradContext* ctx, const Tensor& x, const Tensor& weight,
                          const std::optional<Tensor>& bias, const std::optional<Tensor>& added) {
        RECORD_FUNCTION("product", c10::ArrayRef<const c10::IValue>());
        const Tensor dense = x.contiguous();
        ctx->save_for_backward({dense, weight});
        ctx->saved_data["bias"] = bias.has_value();
        ctx->saved_data["added"] = added.has_value();
        return Filter(weight, bias.value_or(Tensor()))
            .apply({dense}, Activation::None, added.value_or(Tensor()));
    }

    static Tensors backward(AutogradContext* ctx, const Tensors& upstream) {
        RECORD_FUNCTION("product backward", c10::ArrayRef<const c10::IValue>());
        const Tensors kept = ctx->get_saved_variables();
        const Tensor grad = upstream[0].contiguous();
        const Tensor g = grad.view({-1, kept[1].size(0)});
        const Tensor x = kept[0].view({-1, kept[1].size(1)});
        const bool biased = ctx->saved_data["bias"].toBool();
        std::optional<Filter> back; // frozen features need no gradient
        if (ctx->needs_input_grad(0))
            back.emplace(kept[1].t(), Tensor());
        Tensors result(4);
        if (are_long(g.size(0))) {
            // All three gradients come from one pass over memory.
            const Tensor sums =
                g.new_zeros({kernels::parts_of(g.size(0), stretch_rows), g.size(1)});
            result[0] = back ? at::empty_like(kept[0]) : Tensor();
            result[1] = summed_outer_products(g, x, [&](Span rows) {
                const std::array<const float*, 1> from{at_index(g, rows.begin)};
                if (back)
                    back->apply_to_pixels(from, rows.end - rows.begin, Activation::None, nullptr,
                                          at_index(result[0]) + rows.begin * x.size(1));
                if (biased)
                    kernels::column_sums(g.size(1), rows, at_index(g),
                                         at_index(sums, rows.begin / stretch_rows));
            });
            result[2] = biased ? sums.sum(0) : Tensor();
        } else {
            result = {back ? back->apply({grad}) : Tensor(), summed_outer_products(g, x),
                      biased ? g.sum(0) : Tensor(), Tensor()};
        }
        if (ctx->saved_data["added"].toBool())
            result[3] = grad;
        return result;
    }
};

struct Gram : torch::autograd::Function<Gram> {
    static Tensor forward(AutogradContext* ctx, const Tensor& x) {
        RECORD_FUNCTION("product", c10::ArrayRef<const c10::IValue>());
        ctx->save_for_backward({x});
        return summed_outer_products(x, x);
    }

    static Tensors backward(AutogradContext* ctx, const Tensors& grad) {
        return {Filter(grad[0] + grad[0].t(), {}).apply(ctx->get_saved_variables())};
    }
};

std::optional<Tensor> if_defined(const Tensor& tensor) {
    return tensor.defined() ? std::optional(tensor) : std::nullopt;
}

} // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, const Finish& finish) {
    if (!x.is_cpu())
        return finished(at::linear(x, weight, bias), finish).value();
    const Tensor added = finish.added.value();
    if (!at::GradMode::is_enabled())
        return Filter(weight, bias).apply({x}, finish.activation, added);
    return finished(Product::apply(x, weight, if_defined(bias), if_defined(added)),
                    {finish.activation})
        .value();
}

Tensor linear_by_group(const Tensor& x, const Tensor& weight) {
    if (!x.is_cpu())
        return x.bmm(weight.transpose(1, 2)).transpose(0, 1).flatten(1);
    Tensors groups = x.unbind();
    const Tensors weights = weight.unbind();
    for (size_t i = 0; i < groups.size(); ++i)
        groups[i] = ops::linear(groups[i], weights[i]);
    return at::cat(groups, 1);
}

Tensor gram(const Tensor& x) {
    return x.is_cpu() ? Gram::apply(x) : x.t().mm(x);
}

} // namespace fvrt::ops
