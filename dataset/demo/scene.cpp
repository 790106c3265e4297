#include "dataset/demo/scene.h"

#include <QPainter>
#include <QRandomGenerator>

#include <cmath>

namespace fvrt {
namespace {

constexpr QSize sceneSize(800, 600);

/// A shape that is symmetric about the vertical, from the curves of its right half.
QPainterPath mirrored(QPointF top, const QList<QPointF>& curves) {
    QPainterPath path(top);
    for (qsizetype i = 0; i < curves.size(); i += 3)
        path.cubicTo(curves[i], curves[i + 1], curves[i + 2]);
    path.connectPath(QTransform::fromScale(-1, 1).map(path).toReversed());
    return path;
}

QPainterPath oval(double width, double height) {
    QPainterPath path;
    path.addEllipse(QPointF(), width, height);
    return path;
}

QPainterPath leafShape() {
    return mirrored({0, -1}, {{0.5, -0.5}, {0.7, 0.6}, {0, 1}});
}

std::pair<QPainterPath, QColor> lookOf(const QString& kind) {
    if (kind == "apple")
        return {mirrored({0, -0.7},
                         {{0.5, -1.2}, {1.1, -0.7}, {1, 0}, {0.95, 0.6}, {0.45, 1.1}, {0, 0.88}}),
                QColor(205, 38, 44)};
    if (kind == "pear")
        return {mirrored(
                    {0, -1.15},
                    {{0.42, -1.15}, {0.3, -0.5}, {0.62, -0.1}, {1.05, 0.5}, {0.65, 1.1}, {0, 1.1}}),
                QColor(178, 190, 66)};
    if (kind == "lemon")
        return {mirrored({0, -1.1}, {{0.15, -1.1},
                                     {0.12, -0.95},
                                     {0.28, -0.85},
                                     {0.92, -0.5},
                                     {0.92, 0.5},
                                     {0.28, 0.85},
                                     {0.12, 0.95},
                                     {0.15, 1.1},
                                     {0, 1.1}}),
                QColor(248, 216, 44)};
    if (kind == "plum")
        return {oval(0.72, 0.86), QColor(98, 50, 134)};
    if (kind == "carrot")
        return {
            mirrored({0, -1.3},
                     {{0.25, -1.32}, {0.42, -1.25}, {0.4, -0.9}, {0.34, 0}, {0.16, 1.4}, {0, 1.4}}),
            QColor(232, 108, 30)};
    return {oval(0.98, 0.94), QColor(248, 150, 24)};
}

class ScenePainter {
public:
    explicit ScenePainter(quint32 seed)
        : m_random(seed), m_image(sceneSize, QImage::Format_RGB32), m_painter(&m_image) {
        m_painter.setRenderHint(QPainter::Antialiasing);
    }

    Scene paint() {
        paintFoliage();
        for (int count = m_random.bounded(3, 10); count > 0; --count)
            tryFruit();
        for (size_t i = 0; i < m_fruit.size(); ++i)
            if (between(0, 1) < 0.45)
                tryLeafOver(m_fruit[i].box);
        m_painter.end();

        Scene scene{m_image, {}};
        for (const Fruit& fruit : m_fruit)
            scene.boxes.push_back({{}, fruit.kind, fruit.box, fruit.hiddenShare({}) >= 0.25});
        return scene;
    }

private:
    struct Fruit {
        QString kind;
        Box box;
        QList<QPointF> samples; ///< spread evenly over its shape
        QList<QPointF> visible;

        double hiddenShare(const QPainterPath& cover) const {
            const auto left =
                std::ranges::count_if(visible, [&](QPointF at) { return !cover.contains(at); });
            return 1 - static_cast<double>(left) / static_cast<double>(samples.size());
        }
    };

    double between(double low, double high) { return low + m_random.bounded(high - low); }

    QTransform placed(QPointF centre, double scale, double turn) {
        return QTransform::fromTranslate(centre.x(), centre.y())
            .rotate(between(-turn, turn))
            .scale(scale, scale);
    }

    QPointF anywhere(double margin) {
        return {between(margin, sceneSize.width() - margin),
                between(margin, sceneSize.height() - margin)};
    }

    QColor green(double value) {
        return QColor::fromHsvF(static_cast<float>(between(0.24, 0.38)),
                                static_cast<float>(between(0.45, 0.8)), static_cast<float>(value));
    }

    void paintFoliage() {
        QLinearGradient light(anywhere(0), anywhere(0));
        light.setStops({{0, green(0.3)}, {1, green(0.12)}});
        m_painter.fillRect(m_image.rect(), light);
        constexpr int leaves = 110;
        for (int i = 0; i < leaves; ++i) {
            m_painter.setTransform(placed(anywhere(0), between(28, 75), 180));
            paintLeaf(m_painter, green(0.16 + 0.3 * i / leaves));
        }
    }

    /// Lets `cover` hide what is under it, unless that leaves too little of some fruit.
    bool tryCover(const QPainterPath& cover) {
        if (std::ranges::any_of(m_fruit,
                                [&](const Fruit& f) { return f.hiddenShare(cover) > 0.55; }))
            return false;
        for (Fruit& fruit : m_fruit)
            fruit.visible.removeIf([&](QPointF at) { return cover.contains(at); });
        return true;
    }

    void tryFruit() {
        const QString kind = demoClasses()[m_random.bounded(demoClasses().size())];
        const double radius = std::exp(between(std::log(14), std::log(95)));
        const QTransform place = placed(anywhere(radius / 2), radius, 35);
        const QPainterPath shape = place.map(lookOf(kind).first);
        if (!tryCover(shape))
            return;
        m_painter.resetTransform();
        m_painter.fillPath(shape.translated(radius * 0.06, radius * 0.1), QColor(0, 0, 0, 70));
        m_painter.setTransform(place);
        paintFruit(m_painter, kind, m_random.bounded(-5, 6));

        const QRectF bounds = shape.boundingRect();
        const Box box{std::round(bounds.left()), std::round(bounds.top()),
                      std::round(bounds.right()), std::round(bounds.bottom())};
        QList<QPointF> samples;
        for (int row = 0; row < 12; ++row)
            for (int column = 0; column < 12; ++column)
                samples.append({box.x1 + box.width() * (column + 0.5) / 12,
                                box.y1 + box.height() * (row + 0.5) / 12});
        samples.removeIf([&](QPointF at) { return !shape.contains(at); });
        m_fruit.push_back({kind, box.clipped(frameOf(sceneSize)), samples, samples});
    }

    void tryLeafOver(const Box& box) {
        const QPointF centre{between(box.x1, box.x2), between(box.y1, box.y2)};
        const QTransform place = placed(centre, std::sqrt(box.area()) * between(0.5, 0.9), 180);
        if (!tryCover(place.map(leafShape())))
            return;
        m_painter.setTransform(place);
        paintLeaf(m_painter, green(between(0.42, 0.62)));
    }

    QRandomGenerator m_random;
    QImage m_image;
    QPainter m_painter;
    std::vector<Fruit> m_fruit;
};

} // namespace

const QStringList& demoClasses() {
    static const QStringList names{"apple", "orange", "lemon", "plum", "pear", "carrot"};
    return names;
}

QPainterPath paintFruit(QPainter& painter, const QString& kind, int hueShift) {
    auto [shape, colour] = lookOf(kind);
    colour.setHsv((colour.hue() + hueShift + 360) % 360, colour.saturation(), colour.value());
    QRadialGradient shade({-0.3, -0.35}, 1.55);
    shade.setStops({{0, colour.lighter(135)}, {0.45, colour}, {1, colour.darker(230)}});
    painter.fillPath(shape, shade);
    QRadialGradient gloss({-0.25, -0.3}, 0.34);
    gloss.setStops({{0, QColor(255, 255, 255, 130)}, {1, QColor(255, 255, 255, 0)}});
    painter.fillPath(shape, gloss);
    if (kind == "apple") {
        painter.setPen(QPen(QColor(84, 56, 30), 0.07, Qt::SolidLine, Qt::RoundCap));
        painter.drawLine(QLineF(0, -0.62, 0.06, -0.88));
    }
    return shape;
}

QPainterPath paintLeaf(QPainter& painter, const QColor& colour) {
    QLinearGradient shade(-0.45, 0, 0.45, 0);
    shade.setStops({{0, colour.lighter(120)}, {1, colour.darker(135)}});
    painter.fillPath(leafShape(), shade);
    painter.setPen(QPen(colour.lighter(145), 0.025));
    painter.drawLine(QLineF(0, -0.85, 0, 0.95));
    return leafShape();
}

Scene makeScene(quint32 seed) {
    return ScenePainter(seed).paint();
}

} // namespace fvrt
