#pragma once

#include "model/data/image_source.h"
#include "model/random.h"

namespace fvrt {

struct Augmentation {
    double mosaic = 0; ///< probability
    double mixup = 0;  ///< probability
    double colour = 1; ///< share of the full hue, saturation and value jitter
    double zoom = 0.5; ///< scale runs from 1 - zoom to 1 + zoom
    double shift = 0.1;

    bool operator==(const Augmentation&) const = default;
};

/// Image `index`, perhaps tiled and blended with others, then scaled, shifted, flipped and tinted.
Sample augmented(const ImageSource& source, std::size_t index, const Augmentation& settings,
                 Random& random);

} // namespace fvrt
