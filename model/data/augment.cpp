#include "model/data/augment.h"

#include <opencv2/imgproc.hpp>

namespace fvrt {
namespace {

constexpr double grey = 114;

/// Draws an image, scaled, with its top-left corner at (x, y). Boxes that the canvas cuts down to a
/// sliver or to a tenth of their area are dropped.
void place(const ImageSource& source, std::size_t index, double scale, double x, double y,
           Sample& canvas) {
    const int side = std::max(1, cvRound(source.side() * scale));
    const cv::Rect whole(cvRound(x), cvRound(y), side, side);
    const cv::Rect visible = whole & cv::Rect({}, canvas.pixels.size());
    if (visible.empty())
        return;
    const Sample tile = source.load(index);
    cv::Mat scaled;
    cv::resize(tile.pixels, scaled, whole.size(), 0, 0, cv::INTER_LINEAR);
    scaled(visible - whole.tl()).copyTo(canvas.pixels(visible));

    const double exact = static_cast<double>(side) / tile.pixels.cols;
    const double edge = canvas.pixels.cols;
    canvas.tiles.push_back({index, whole.x / edge, whole.y / edge, side / edge});
    for (const Object& object : tile.objects) {
        const Box full = object.box.scaled(exact, exact).shifted(whole.x, whole.y);
        const Box box = full.clipped({0, 0, edge, edge});
        if (box.width() > 2 && box.height() > 2 && box.area() > 0.1 * full.area())
            canvas.objects.push_back({object.label, box});
    }
}

Sample arranged(const ImageSource& source, std::size_t index, const Augmentation& settings,
                Random& random) {
    const int side = source.side();
    Sample canvas{cv::Mat(side, side, CV_8UC3, cv::Scalar::all(grey)), {}};
    const double scale = random.between(1 - settings.zoom, 1 + settings.zoom);
    const double extent = std::round(side * scale);
    const double centre_x = side * random.between(0.5 - settings.shift, 0.5 + settings.shift);
    const double centre_y = side * random.between(0.5 - settings.shift, 0.5 + settings.shift);
    if (!random.chance(settings.mosaic)) {
        place(source, index, scale, centre_x - extent / 2, centre_y - extent / 2, canvas);
        return canvas;
    }
    // Four images meet at one point.
    const double x = centre_x + extent * random.between(-0.5, 0.5);
    const double y = centre_y + extent * random.between(-0.5, 0.5);
    const std::size_t own = random.below(4);
    for (std::size_t corner = 0; corner < 4; ++corner)
        place(source, corner == own ? index : random.below(source.size()), scale,
              corner % 2 == 0 ? x - extent : x, corner < 2 ? y - extent : y, canvas);
    return canvas;
}

void tint(cv::Mat& pixels, double strength, Random& random) {
    const double hue = 180 * 0.015 * strength * random.between(-1, 1);
    const double saturation = 1 + 0.7 * strength * random.between(-1, 1);
    const double value = 1 + 0.4 * strength * random.between(-1, 1);
    cv::Mat_<cv::Vec3b> table(1, 256);
    for (int i = 0; i < 256; ++i)
        table(i) = {static_cast<uchar>((cvRound(i + hue) + 180) % 180),
                    cv::saturate_cast<uchar>(i * saturation), cv::saturate_cast<uchar>(i * value)};
    cv::Mat hsv;
    cv::cvtColor(pixels, hsv, cv::COLOR_RGB2HSV);
    cv::LUT(hsv, table, hsv);
    cv::cvtColor(hsv, pixels, cv::COLOR_HSV2RGB);
}

} // namespace

Sample augmented(const ImageSource& source, std::size_t index, const Augmentation& settings,
                 Random& random) {
    Sample sample = arranged(source, index, settings, random);
    if (random.chance(settings.mixup)) {
        const Sample other = arranged(source, random.below(source.size()), settings, random);
        const double share = random.between(0.45, 0.55);
        cv::addWeighted(sample.pixels, share, other.pixels, 1 - share, 0, sample.pixels);
        sample.objects.insert(sample.objects.end(), other.objects.begin(), other.objects.end());
        for (Tile& tile : sample.tiles)
            tile.weight = share;
        for (const Tile& tile : other.tiles)
            sample.tiles.emplace_back(tile).weight = 1 - share;
    }
    if (settings.colour > 0)
        tint(sample.pixels, settings.colour, random);
    sample.mirrored = random.chance(0.5);
    if (sample.mirrored) {
        cv::flip(sample.pixels, sample.pixels, 1);
        const double side = source.side();
        for (Object& object : sample.objects)
            object.box = {side - object.box.x2, object.box.y1, side - object.box.x1, object.box.y2};
    }
    return sample;
}

} // namespace fvrt
