#include "ui/annotate/canvas.h"

#include "ui/annotate/box_painter.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QMouseEvent>

#include <cmath>

namespace fvrt {
namespace {

constexpr double gripReach = 6;  // screen pixels
constexpr double leastDrag = 3;  // screen pixels; anything shorter is a click
constexpr double fitMargin = 20; // leaves room for handles and tags at the border

Qt::CursorShape cursorFor(Qt::Edges edges) {
    const bool across = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool down = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    if (across && down)
        return edges.testFlag(Qt::LeftEdge) == edges.testFlag(Qt::TopEdge) ? Qt::SizeFDiagCursor
                                                                           : Qt::SizeBDiagCursor;
    return across ? Qt::SizeHorCursor : down ? Qt::SizeVerCursor : Qt::SizeAllCursor;
}

QPointF arrowStep(int key) {
    return {(key == Qt::Key_Right ? 1.0 : 0.0) - (key == Qt::Key_Left ? 1.0 : 0.0),
            (key == Qt::Key_Down ? 1.0 : 0.0) - (key == Qt::Key_Up ? 1.0 : 0.0)};
}

} // namespace

Canvas::Canvas(Document& document) : m_document(document), m_cache(document.project()) {
    named(this, "canvas", tr("Image"));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(320, 240);
    connect(&document, &Document::opened, this, &Canvas::showImage);
    connect(&document, &Document::changed, this, qOverload<>(&QWidget::update));
}

void Canvas::showImage() {
    const int index = m_document.index();
    m_picture = index < 0 ? Picture() : m_cache.get(index);
    if (!m_picture.fault.isEmpty())
        m_document.session().attempt(
            [&] { m_document.project().reportUnreadable(index, m_picture.fault); });
    m_drag.reset();
    m_sketch.reset();
    fitWindow();
}

void Canvas::setDrawing(bool drawing) {
    if (std::exchange(m_drawing, drawing) == drawing)
        return;
    Q_EMIT drawingChanged(drawing);
    setFocus();
    updatePointer();
}

void Canvas::dropSketch() {
    m_drag.reset();
    m_sketch.reset();
    update();
}

void Canvas::showBoxes(bool shown) {
    m_boxesShown = shown;
    update();
}

void Canvas::showTags(bool shown) {
    m_tagsShown = shown;
    update();
}

void Canvas::setEmptyText(const QString& text) {
    m_emptyText = text;
    update();
}

QRectF Canvas::toScreen(const Box& box) const {
    return {toScreen(QPointF(box.x1, box.y1)), toScreen(QPointF(box.x2, box.y2))};
}

void Canvas::zoomAround(double zoom, QPointF anchor) {
    const QPointF fixed = toImage(anchor);
    m_zoom = std::clamp(zoom, 0.01, 40.0);
    m_fitted = false;
    moveView(anchor - fixed * m_zoom);
}

/// An image smaller than the view stays centred; a larger one cannot be pushed out of it.
void Canvas::moveView(QPointF origin) {
    const QSizeF spare = QSizeF(size()) - QSizeF(m_document.image().size) * m_zoom;
    const auto placed = [](double wanted, double room) {
        constexpr double slack = 4 * fitMargin;
        return room >= fitMargin ? room / 2 : std::clamp(wanted, room - slack, slack);
    };
    m_origin = {placed(origin.x(), spare.width()), placed(origin.y(), spare.height())};
    updatePointer();
}

void Canvas::zoomBy(double factor) {
    zoomAround(m_zoom * factor, m_pointer.value_or(QRectF(rect()).center()));
}

void Canvas::fitWindow() {
    const QSize image = m_document.image().size.expandedTo({1, 1});
    zoomAround(std::min((width() - 2 * fitMargin) / image.width(),
                        (height() - 2 * fitMargin) / image.height()),
               {});
    m_fitted = true;
}

void Canvas::fitWidth() {
    zoomAround((width() - 2 * fitMargin) / std::max(1, m_document.image().size.width()), {});
    moveView({0, fitMargin});
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    if (m_fitted)
        fitWindow();
    else
        moveView(m_origin);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::current().backdrop);
    if (m_picture.levels.isEmpty()) {
        painter.setPen(Theme::current().muted);
        painter.drawText(rect().adjusted(60, 0, -60, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         m_document.index() < 0 ? m_emptyText : tr("This image cannot be shown."));
        return;
    }
    painter.setRenderHint(QPainter::SmoothPixmapTransform, m_zoom < 6);
    painter.drawImage(toScreen(frameOf(m_document.image().size)),
                      m_picture.levelFor(m_zoom * devicePixelRatioF()));
    if (m_boxesShown)
        paintBoxes(painter);
    if (m_sketch && m_sketch->id.isEmpty())
        paintBox(painter, toScreen(m_sketch->box), {.colour = Qt::white, .hovered = true});
    if (m_drawing && m_pointer) {
        painter.setRenderHint(QPainter::Antialiasing, false);
        for (const QPen& pen : {QPen(QColor(0, 0, 0, 150)), QPen(Qt::white, 1, Qt::DashLine)}) {
            painter.setPen(pen);
            painter.drawLine(QLineF(m_pointer->x(), 0, m_pointer->x(), height()));
            painter.drawLine(QLineF(0, m_pointer->y(), width(), m_pointer->y()));
        }
    }
}

void Canvas::paintBoxes(QPainter& painter) const {
    struct Shown {
        QRectF area;
        QString caption;
        BoxLook look;
    };
    std::vector<Shown> shown;
    const auto add = [&](const LabelBox& label, const QString& caption, bool suggested) {
        const QRectF area =
            toScreen(m_sketch && m_sketch->id == label.id ? m_sketch->box : label.box);
        if (area.intersects(rect()))
            shown.push_back(
                {area,
                 caption,
                 {classColour(m_document.project().classes().indexOf(label.label)), label.occluded,
                  suggested, label.id == m_document.selection(), label.id == m_hovered}});
    };
    for (const LabelBox& label : m_document.image().boxes)
        add(label, label.label, false);
    for (const auto& [label, score] : m_document.suggestions())
        add(label, tr("%1? %2%").arg(label.label, QString::number(qRound(score * 100))), true);
    std::stable_partition(shown.begin(), shown.end(),
                          [](const Shown& one) { return !one.look.selected; });

    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.9);
    painter.setFont(small);
    for (const Shown& one : shown)
        paintBox(painter, one.area, one.look);
    // In a crowd, captions wider than their boxes would hide the fruit.
    const bool crowded = shown.size() > 15;
    for (const Shown& one : shown) {
        const bool fits =
            !crowded || one.area.width() > 2 * painter.fontMetrics().horizontalAdvance(one.caption);
        if ((m_tagsShown && fits) || one.look.selected || one.look.hovered)
            paintTag(painter, one.area, one.caption, one.look);
    }
}

/// The selected box's edges come first, then the smallest box under the pointer.
Canvas::Hit Canvas::hitAt(QPointF screenPoint) const {
    if (!m_boxesShown)
        return {};
    const QPointF at = toImage(screenPoint);
    const double reach = gripReach / m_zoom;
    if (const LabelBox* selected = m_document.selectedBox())
        if (const Qt::Edges edges = grip(selected->box, at, reach).value_or(Qt::Edges()))
            return {selected->id, edges};
    Hit best;
    double bestArea = std::numeric_limits<double>::infinity();
    const auto consider = [&](const LabelBox& label) {
        const std::optional<Qt::Edges> edges = grip(label.box, at, reach);
        if (edges && label.box.area() <= bestArea) {
            best = {label.id, *edges};
            bestArea = label.box.area();
        }
    };
    for (const Suggestion& suggestion : m_document.suggestions())
        consider(suggestion.label);
    for (const LabelBox& label : m_document.image().boxes)
        consider(label);
    return best;
}

void Canvas::updatePointer() {
    if (!m_drag) {
        const Hit hit = m_pointer && !m_drawing && !m_panning ? hitAt(*m_pointer) : Hit();
        m_hovered = hit.id;
        if (findBox(m_document.image().boxes, hit.id) != nullptr)
            setCursor(cursorFor(hit.edges));
        else
            setCursor(m_panning   ? Qt::ClosedHandCursor
                      : m_drawing ? Qt::CrossCursor
                                  : Qt::ArrowCursor);
    }
    QStringList parts;
    if (m_sketch)
        parts.append(tr("box %1 × %2")
                         .arg(qRound(m_sketch->box.width()))
                         .arg(qRound(m_sketch->box.height())));
    if (m_pointer)
        parts.append(tr("x %1, y %2")
                         .arg(qRound(toImage(*m_pointer).x()))
                         .arg(qRound(toImage(*m_pointer).y())));
    parts.append(tr("%1%").arg(qRound(m_zoom * 100)));
    Q_EMIT readoutChanged(m_picture.levels.isEmpty() ? QString() : parts.join("     "));
    update();
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    m_pointer = m_pressedAt = event->position();
    const QPointF at = toImage(m_pressedAt);
    const bool left = event->button() == Qt::LeftButton;
    if (left && m_drawing) {
        m_document.select({});
        m_drag = Drag::draw(at, m_document.image().size);
        return;
    }
    const Hit hit = hitAt(m_pressedAt);
    if (event->button() != Qt::MiddleButton)
        m_document.select(hit.id);
    if (const LabelBox* box = m_document.selectedBox(); left && box && m_document.editable())
        m_drag = Drag::adjust(box->box, hit.edges, at, m_document.image().size);
    else
        m_panning = event->button() != Qt::RightButton;
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = event->position();
    const QPointF step = position - m_pointer.value_or(position);
    m_pointer = position;
    if (m_panning)
        moveView(m_origin + step);
    else if (m_drag && (m_sketch || (position - m_pressedAt).manhattanLength() >= leastDrag))
        m_sketch = {m_drawing ? QString() : m_document.selection(),
                    m_drag->boxAt(toImage(position), event->modifiers() & Qt::ControlModifier)};
    updatePointer();
}

void Canvas::mouseReleaseEvent(QMouseEvent* /*event*/) {
    m_panning = false;
    if (m_drag) {
        m_drag.reset();
        commitSketch();
    }
    updatePointer();
}

void Canvas::commitSketch() {
    if (!m_sketch)
        return;
    const Sketch sketch = *m_sketch;
    const bool sound = sketch.box.width() >= 1 && sketch.box.height() >= 1;
    if (sound && sketch.id.isEmpty()) {
        setDrawing(false);
        Q_EMIT drawn(sketch.box);
        return;
    }
    dropSketch();
    if (sound && sketch.id == m_document.selection())
        m_document.reshape(sketch.box);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const QString id = hitAt(event->position()).id;
    if (event->button() == Qt::LeftButton && !m_drawing && !id.isEmpty() &&
        id == m_document.selection())
        Q_EMIT activated();
    else
        mousePressEvent(event);
}

void Canvas::leaveEvent(QEvent* /*event*/) {
    m_pointer.reset();
    updatePointer();
}

void Canvas::wheelEvent(QWheelEvent* event) {
    const QPointF turn = event->angleDelta();
    if (event->modifiers() & Qt::ControlModifier)
        zoomAround(m_zoom * std::pow(1.2, turn.y() / 120), event->position());
    else
        moveView(m_origin +
                 (event->modifiers() & Qt::ShiftModifier ? turn.transposed() : turn) / 2);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    const LabelBox* selected = m_document.selectedBox();
    const QPointF step = arrowStep(event->key());
    if (event->key() == Qt::Key_Escape) {
        if (!m_drawing && !m_drag)
            m_document.select({});
        dropSketch();
        setDrawing(false);
    } else if (!step.isNull() && selected != nullptr && !m_drag && m_document.editable()) {
        // A held key is one edit, saved on release.
        const Box from = m_sketch ? m_sketch->box : selected->box;
        const double pixels = event->modifiers() & Qt::ShiftModifier ? 10 : 1;
        m_sketch = {selected->id,
                    Drag::adjust(from, {}, {}, m_document.image().size).boxAt(step * pixels)};
        update();
    } else {
        QWidget::keyPressEvent(event);
    }
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
    if (!event->isAutoRepeat() && !arrowStep(event->key()).isNull() && !m_drag)
        commitSketch();
}

} // namespace fvrt
