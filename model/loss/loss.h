#pragma once

#include "model/data/batch.h"
#include "model/loss/matching.h"
#include "model/nn/network.h"
#include "model/random.h"

namespace fvrt {

/// Groups of M positive then M negative queries, M being the most boxes in one image.
/// A batch without boxes has none.
std::optional<DenoisingQueries> make_denoising(const Targets& targets, int64_t classes,
                                               Random& random, at::Device device);

/// 1 - GIoU of each pair of rows of two [N, 4] tensors of centres and sizes.
Tensor giou_loss(const Tensor& a, const Tensor& b);

/// Varifocal loss, summed. `positive` is 1 for the matched query-class pairs and 0 elsewhere.
Tensor varifocal_loss(const Tensor& logits, const Tensor& quality, const Tensor& positive);

/// A batch's loss in two parts.
struct Loss {
    Tensor sums;   ///< [2]
    Tensor counts; ///< [2], the boxes that each sum is shared among

    /// `among` may count the boxes of a larger batch, of which this is a part.
    Tensor total(const Tensor& among) const { return (sums / among.clamp_min(1)).sum(); }
    Tensor total() const { return total(counts); }
};

/// Runs the network on a batch and returns the loss that its configuration calls for. Matching
/// happens on the host and takes one round trip.
Loss training_loss(const Network& network, const Tensor& images, const Targets& targets, Pass& pass,
                   Random& random);

} // namespace fvrt
