#pragma once

#include <algorithm>

namespace fvrt {

/// An axis-aligned box. The origin is top-left and values are pixel edges, so width is x2 - x1.
struct Box {
    double x1 = 0;
    double y1 = 0;
    double x2 = 0;
    double y2 = 0;

    static Box fromCentre(double x, double y, double width, double height) {
        return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
    }

    double width() const { return x2 - x1; }
    double height() const { return y2 - y1; }
    double area() const { return width() * height(); }
    double centreX() const { return (x1 + x2) / 2; }
    double centreY() const { return (y1 + y2) / 2; }

    Box scaled(double sx, double sy) const { return {x1 * sx, y1 * sy, x2 * sx, y2 * sy}; }
    Box shifted(double dx, double dy) const { return {x1 + dx, y1 + dy, x2 + dx, y2 + dy}; }
    Box clipped(const Box& to) const {
        return {std::clamp(x1, to.x1, to.x2), std::clamp(y1, to.y1, to.y2),
                std::clamp(x2, to.x1, to.x2), std::clamp(y2, to.y1, to.y2)};
    }

    bool operator==(const Box&) const = default;
};

inline double intersection(const Box& a, const Box& b) {
    const double width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1);
    const double height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
    return width > 0 && height > 0 ? width * height : 0;
}

inline double iou(const Box& a, const Box& b) {
    const double shared = intersection(a, b);
    return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

/// A box and the index of its class.
struct Object {
    int label = 0;
    Box box;

    bool operator==(const Object&) const = default;
};

/// A model's answer: a box, the index of its class and a confidence from 0 to 1.
struct Detection {
    int label = 0;
    Box box;
    double score = 0;

    bool operator==(const Detection&) const = default;
};

} // namespace fvrt
