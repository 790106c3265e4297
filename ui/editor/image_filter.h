#pragma once

#include "dataset/project/project.h"

namespace fvrt {

/// Which of a project's images are listed.
struct ImageFilter {
    // `kind` is one of these, or a Status as an int.
    static constexpr int all = -1;
    static constexpr int waitingForMe = -2;
    static constexpr int suggested = -3;
    static constexpr int troubled = -4;
    static constexpr int hinted = -5;
    static constexpr int occluded = -6;
    static constexpr int difficult = -7;
    static constexpr int atBorder = -8;
    static constexpr int verified = -9;
    static constexpr int empty = -10;

    int kind = all;
    QString label = {};  ///< a class that it has a box of; a flag must then be on such a box
    QString person = {}; ///< somebody who has worked on it
    QString text = {};   ///< part of its path
    Person me = {};
    double leastScore = 0;

    /// In ascending order.
    std::vector<int> imagesOf(const Project& project) const;

private:
    bool isOfKind(const ImageEntry& image) const;
    bool hasBox(const ImageEntry& image) const;
};

} // namespace fvrt
