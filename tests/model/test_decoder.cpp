// Compares the folded decoder with the plain graph, which lifts every token to the decoder's width.
#include "tests/model/plain_decoder.h"
#include "tests/model/tensors.h"

using namespace fvrt;
using namespace fvrt::test;

class TestDecoder : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void foldingKeepsOutputsAndGradients() {
        for (const bool training : {false, true}) {
            at::manual_seed(4);
            const DecoderConfig config{
                .width = 32, .heads = 4, .hidden = 48, .layers = 2, .denoising = false};
            const Decoder decoder(config, {5, 16, 44}, 6, 15);
            shake(decoder);
            // The finest level is wide enough to have invalid anchors at its sides.
            Tensors own{at::randn({2, 6, 56, 5}) + 2, at::randn({2, 3, 28, 16}),
                        at::randn({2, 2, 14, 44}) * 3};
            Tensors exact;
            for (const Tensor& map : own)
                exact.push_back(map.to(at::kDouble).requires_grad_());
            for (const Tensor& map : own)
                map.requires_grad_();
            PlainDecoder plain(decoder, config, training);
            const Tensor expected = at::cat(plain.forward(exact, 15), 2);

            Pass pass{.training = training};
            const DecoderOutput output = decoder.forward(own, pass, nullptr);
            const Tensor actual = at::cat({output.selected.logits, output.selected.boxes,
                                           output.layers.back().logits, output.layers.back().boxes},
                                          2);
            VERIFY_CLOSE(actual, expected, 1e-5);
            if (!training)
                continue;
            VERIFY_CLOSE(pass.norm_updates.at(2).moments[0],
                         plain.weights["input_2.bn.running_mean"], 1e-5);
            VERIFY_CLOSE(pass.norm_updates.at(2).moments[1] * 56 / 55,
                         plain.weights["input_2.bn.running_var"], 1e-5);
            for (const auto& parameter : decoder.named_parameters()) {
                // A softmax ignores the keys' bias, and the first class head is not compared.
                if (parameter.key().starts_with("class_head_0") ||
                    parameter.key().ends_with("key.bias"))
                    continue;
                own.push_back(parameter.value());
                exact.push_back(plain.weights.at(parameter.key()));
            }
            const Tensor upstream = at::randn_like(actual);
            const Tensors found = gradients(actual, own, upstream);
            const Tensors wanted = gradients(expected, exact, upstream);
            for (size_t i = 0; i < found.size(); ++i)
                VERIFY_CLOSE(found[i], wanted[i], 5e-4);
        }
    }
};

QTEST_GUILESS_MAIN(TestDecoder)
#include "test_decoder.moc"
