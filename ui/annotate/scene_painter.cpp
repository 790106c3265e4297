#include "ui/annotate/scene_painter.h"

#include "ui/annotate/box_painter.h"
#include "ui/common/theme.h"

namespace fvrt {
namespace {

struct Shown {
    QRectF area;
    QString caption;
    BoxLook look;
};

/// In a crowd, captions wider than their boxes would hide the fruit.
void paintTags(QPainter& painter, const std::vector<Shown>& shown, bool all) {
    constexpr int most = 80;
    const bool crowded = shown.size() > 15;
    const bool fewSelected =
        std::ranges::count_if(shown, [](const Shown& one) { return one.look.selected; }) <= 15;
    int painted = 0;
    for (const Shown& one : shown) {
        const bool fits =
            all && painted < most &&
            (!crowded ||
             (one.area.width() > 40 &&
              one.area.width() > 2 * painter.fontMetrics().horizontalAdvance(one.caption)));
        if (fits || (one.look.selected && fewSelected) || one.look.hovered) {
            paintTag(painter, one.area, one.caption, one.look);
            ++painted;
        }
    }
}

} // namespace

void Scene::paint(QPainter& painter, const Viewport& view, const QRect& area) const {
    QColor backdrop = Theme::current().backdrop;
    if (document.image().review.mark() == Mark::Verified)
        backdrop = Theme::current().selection;
    painter.fillRect(area, backdrop);
    if (picture.levels.isEmpty())
        return;
    paintPicture(painter, view, area);
    paintBoxes(painter, view, area);
}

void Scene::paintPicture(QPainter& painter, const Viewport& view, const QRect& area) const {
    const QRectF whole = view.toScreen(frameOf(document.image().size));
    painter.setRenderHint(QPainter::SmoothPixmapTransform, view.zoom() < 6);
    painter.drawImage(whole,
                      picture.levelFor(whole.width() * painter.device()->devicePixelRatioF()));
    if (display.brightness == 50)
        return;
    // Each is a gain: down to a tenth, or up to five times.
    const int change = std::abs(display.brightness - 50);
    const bool brighter = display.brightness > 50;
    const int grey = brighter ? change * 4 : 255 - change * 46 / 10;
    painter.setCompositionMode(brighter ? QPainter::CompositionMode_ColorDodge
                                        : QPainter::CompositionMode_Multiply);
    painter.fillRect(whole & area, QColor(grey, grey, grey));
    painter.setCompositionMode(QPainter::CompositionMode_SourceOver);
}

void Scene::paintBoxes(QPainter& painter, const Viewport& view, const QRect& area) const {
    const QSet<QString> selected(document.selection().begin(), document.selection().end());
    QSet<QString> hinted;
    for (const Hint& hint : document.image().hints)
        hinted.insert(hint.box);
    QHash<QString, QColor> colours;
    std::vector<Shown> shown;
    const auto add = [&](const LabelBox& label, const QString& caption, bool suggested) {
        const QRectF place = view.toScreen(sketch.value(label.id, label.box));
        if (!place.intersects(area) || !document.isShown(label))
            return;
        QColor& colour = colours[label.label];
        if (!colour.isValid())
            colour = classColour(document.session().placeOf(label.label));
        shown.push_back(
            {place,
             caption,
             {display.lineColours.value(label.id, colour), label.occluded, suggested,
              selected.contains(label.id), label.id == hovered, hinted.contains(label.id),
              selected.size() == 1, display.fillColours.value(label.id)}});
    };
    for (const LabelBox& label : document.image().boxes)
        add(label, label.difficult ? tr("%1 · difficult").arg(label.label) : label.label, false);
    for (const auto& [label, score] : document.suggestions())
        add(label, tr("%1? %2%").arg(label.label, QString::number(qRound(score * 100))), true);
    std::stable_partition(shown.begin(), shown.end(),
                          [](const Shown& one) { return !one.look.selected; });

    for (const Shown& one : shown)
        paintBox(painter, one.area, one.look);
    if (sketch.contains({}))
        paintBox(painter, view.toScreen(sketch[{}]),
                 {.colour = display.drawingColour, .hovered = true});
    QFont small = painter.font();
    small.setPointSizeF(small.pointSizeF() * 0.9);
    painter.setFont(small);
    paintTags(painter, shown, display.tags);
}

void Scene::paintLoupe(QPainter& painter, const Viewport& view, const QRect& area,
                       QPointF pointer) const {
    constexpr int side = 170;
    constexpr int margin = 10;
    QRect place(area.right() - side - margin, area.top() + margin, side, side);
    if (place.adjusted(-side / 2, 0, margin, side / 2).contains(pointer.toPoint()) ||
        (pointer.x() > place.left() && pointer.y() < place.top()))
        place.moveLeft(area.left() + margin);
    Viewport close = view;
    close.zoomAround(std::max(4 * view.zoom(), 1.5), pointer);
    painter.save();
    painter.setClipRect(place);
    const QPoint shift = (QRectF(place).center() - close.toScreen(view.toImage(pointer))).toPoint();
    painter.translate(shift);
    Display plain = display;
    plain.tags = false;
    Scene{document, picture, plain, sketch, {}}.paint(painter, close, place.translated(-shift));
    painter.restore();
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(Theme::current().text, 2));
    painter.drawRect(place);
}

void paintCrosshair(QPainter& painter, const QRect& area, QPointF at) {
    painter.setRenderHint(QPainter::Antialiasing, false);
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 150)), QPen(Qt::white, 1, Qt::DashLine)}) {
        painter.setPen(pen);
        painter.drawLine(QLineF(at.x(), area.top(), at.x(), area.bottom()));
        painter.drawLine(QLineF(area.left(), at.y(), area.right(), at.y()));
    }
}

} // namespace fvrt
