#pragma once

#include "dataset/project/bookkeeper.h"

namespace fvrt {

/// Deleted images wait with their label files in `.fvrt/trash/`. Failures throw Error.
class Trash {
    Q_DECLARE_TR_FUNCTIONS(Trash)
public:
    struct Item {
        QString folder;
        QString image; ///< where it was, relative to the project
    };

    static Item put(Bookkeeper& books, int index);
    /// The latest first.
    static std::vector<Item> items(const QString& root);
    /// Returns the image's position, or -1 if the project must be opened again to show it.
    static int restore(Bookkeeper& books, const Item& item);
};

} // namespace fvrt
