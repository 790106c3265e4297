#pragma once

#include "model/loss/matching.h"
#include "model/nn/network.h"
#include "model/random.h"

namespace fvrt {

/// Each image's true boxes, as fractions of its sides.
using Targets = std::vector<std::vector<Object>>;

/// Groups of M positive then M negative queries, M being the most boxes in one image.
/// A batch without boxes has none.
std::optional<DenoisingQueries> make_denoising(const Targets& targets, int64_t classes,
                                               Random& random);

/// 1 - GIoU of each pair of rows of two [N, 4] tensors of centres and sizes.
Tensor giou_loss(const Tensor& a, const Tensor& b);

/// Varifocal loss, summed. `positive` is 1 for the matched query-class pairs and 0 elsewhere.
Tensor varifocal_loss(const Tensor& logits, const Tensor& quality, const Tensor& positive);

/// Runs the network on a batch and returns the loss that its configuration calls for.
Tensor training_loss(const Network& network, const Tensor& images, const Targets& targets,
                     Pass& pass, Random& random);

} // namespace fvrt
