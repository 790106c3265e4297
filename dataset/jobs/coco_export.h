#pragma once

#include "dataset/formats/coco.h"
#include "dataset/project/project.h"

namespace fvrt {

enum class Images {
    Finished, ///< those whose boxes are the whole truth
    All
};

/// The project's images for COCO files. An image's id is its position in the whole project,
/// counted from 1, whichever images are chosen. Subset::None chooses every subset.
inline std::vector<CocoImage> cocoImages(Project& project, Subset subset, Images which) {
    project.indexAll();
    project.requireSoundClassLists();
    std::vector<CocoImage> images;
    int id = 0;
    for (const ImageEntry& image : project.images()) {
        id += image.deleted ? 0 : 1;
        if ((subset == Subset::None || image.subset == subset) &&
            (which == Images::All || image.usable()))
            images.push_back({id, image.path, image.size, image.boxes});
    }
    return images;
}

} // namespace fvrt
