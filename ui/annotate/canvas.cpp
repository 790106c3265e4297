#include "ui/annotate/canvas.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QMouseEvent>

#include <cmath>

namespace fvrt {
namespace {

constexpr double gripReach = 6; // screen pixels
constexpr double leastDrag = 3; // screen pixels; anything shorter is a click

Qt::CursorShape cursorFor(Qt::Edges edges) {
    const bool across = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool down = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    if (across && down)
        return edges.testFlag(Qt::LeftEdge) == edges.testFlag(Qt::TopEdge) ? Qt::SizeFDiagCursor
                                                                           : Qt::SizeBDiagCursor;
    return across ? Qt::SizeHorCursor : down ? Qt::SizeVerCursor : Qt::SizeAllCursor;
}

} // namespace

Canvas::Canvas(Document& document) : m_document(document), m_cache(document.project()) {
    named(this, "canvas", tr("Image"));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(320, 240);
    for (QTimer* timer : {&m_dwell, &m_nudging}) {
        timer->setSingleShot(true);
        timer->setInterval(700);
    }
    connect(&m_dwell, &QTimer::timeout, &m_cache, &PictureCache::refine);
    connect(&m_nudging, &QTimer::timeout, this,
            [this] { m_document.reshape(std::exchange(m_sketch, {})); });
    connect(&m_cache, &PictureCache::refined, this, [this](const Picture& picture) {
        m_picture = m_document.index() < 0 ? Picture() : picture;
        update();
    });
    connect(&document, &Document::aboutToLeave, this, &Canvas::finishNudging);
    connect(&document, &Document::opened, this, &Canvas::showImage);
    connect(&document, &Document::changed, this, [this] {
        if (m_document.index() >= 0 && !m_document.image().deleted &&
            !m_cache.isCurrent(m_document.index()))
            showImage(); // another program has replaced it
        update();
    });
}

void Canvas::showImage() {
    const int index = m_document.index();
    m_picture = index < 0 ? Picture() : m_cache.get(index, room());
    if (!m_picture.fault.isEmpty())
        m_document.session().attempt(
            [&] { m_document.project().reportUnreadable(index, m_picture.fault); });
    m_dwell.start();
    m_display.lineColours.clear();
    m_display.fillColours.clear();
    dropSketch();
    changeView(
        [&](Viewport& view) { view.setImageSize(m_document.image().size, m_display.keepView); });
}

void Canvas::setDrawing(bool drawing) {
    if (std::exchange(m_drawing, drawing) == drawing)
        return;
    Q_EMIT drawingChanged(drawing);
    setFocus();
    updatePointer();
}

void Canvas::cancel() {
    const bool busy = m_gesture != Gesture::None;
    if (!busy && !m_drawing)
        m_document.select({});
    if (!busy || !m_display.keepDrawing)
        setDrawing(false);
    dropSketch();
}

void Canvas::dropSketch() {
    m_gesture = Gesture::None;
    m_sketch.clear();
    update();
}

void Canvas::nudge(Qt::Edges edges, QPointF step) {
    if (m_gesture != Gesture::None)
        return;
    LabelBoxes boxes = m_document.selectedBoxes();
    for (LabelBox& label : boxes)
        label.box = m_sketch.value(label.id, label.box);
    if (!edges)
        m_sketch = movedTogether(boxes, step, m_document.frame());
    else
        for (const LabelBox& label : boxes)
            if (const Box box = dragged(label.box, edges, step, m_document.frame());
                std::min(box.width(), box.height()) >= 1)
                m_sketch[label.id] = box;
    m_nudging.start();
    updatePointer();
}

void Canvas::finishNudging() {
    if (!m_nudging.isActive())
        return;
    m_nudging.stop();
    m_document.reshape(std::exchange(m_sketch, {}));
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
    if (!event->isAutoRepeat())
        finishNudging();
}

void Canvas::cycleStack() {
    const LabelBox* selected = m_document.selectedBox();
    QStringList stack;
    for (const Hit& hit : m_pointer ? hitsAt(*m_pointer) : std::vector<Hit>())
        stack.append(hit.id);
    if (stack.isEmpty() && selected != nullptr)
        for (const LabelBox& other : m_document.image().boxes)
            if (intersection(other.box, selected->box) > 0 && m_document.isShown(other))
                stack.append(other.id);
    if (!stack.isEmpty())
        m_document.select(
            {stack[(stack.indexOf(m_document.selection().value(0)) + 1) % stack.size()]});
}

void Canvas::changeDisplay(const std::function<void(Display&)>& change) {
    change(m_display);
    updatePointer();
}

void Canvas::changeView(const std::function<void(Viewport&)>& change) {
    change(m_view);
    updatePointer();
}

void Canvas::zoomTo(double zoom) {
    changeView([&](Viewport& view) { view.zoomAround(zoom, m_pointer.value_or(view.centre())); });
    m_cache.refine();
}

void Canvas::setEmptyText(const QString& text) {
    m_emptyText = text;
    update();
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    changeView([&](Viewport& view) { view.setViewSize(size()); });
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const Scene scene{m_document, m_picture, m_display, m_sketch, m_hovered};
    scene.paint(painter, m_view, rect());
    if (m_picture.levels.isEmpty()) {
        painter.setPen(Theme::current().muted);
        painter.drawText(rect().adjusted(60, 0, -60, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         m_document.index() < 0 ? m_emptyText : tr("This image cannot be shown."));
        return;
    }
    if (!m_pointer)
        return;
    if (m_drawing)
        paintCrosshair(painter, rect(), *m_pointer);
    if (m_gesture == Gesture::Band) {
        painter.setPen(QPen(Theme::current().accent, 1, Qt::DashLine));
        painter.setBrush(QColor(255, 255, 255, 30));
        painter.drawRect(QRectF(m_pressedAt, *m_pointer));
    }
    if (m_display.loupe && m_moved &&
        (m_gesture == Gesture::Draw || (m_gesture == Gesture::Adjust && m_pressed.edges)))
        scene.paintLoupe(painter, m_view, rect(), *m_pointer);
}

std::vector<Canvas::Hit> Canvas::hitsAt(QPointF screenPoint) const {
    std::vector<std::pair<double, Hit>> found;
    const auto consider = [&](const LabelBox& label) {
        const std::optional<Qt::Edges> edges =
            grip(label.box, m_view.toImage(screenPoint), gripReach / m_view.zoom());
        if (edges && m_document.isShown(label))
            found.insert(found.begin(), {label.box.area(), {label.id, *edges}});
    };
    for (const Suggestion& suggestion : m_document.suggestions())
        consider(suggestion.label);
    for (const LabelBox& label : m_document.image().boxes)
        consider(label);
    std::ranges::stable_sort(found, {}, &std::pair<double, Hit>::first);
    std::vector<Hit> hits(found.size());
    std::ranges::transform(found, hits.begin(), &std::pair<double, Hit>::second);
    return hits;
}

/// A selected box's edges come first, and so does its body among boxes of about its size.
Canvas::Hit Canvas::hitAt(QPointF screenPoint) const {
    const std::vector<Hit> hits = hitsAt(screenPoint);
    for (const Hit& hit : hits) {
        const LabelBox* own = findBox(m_document.image().boxes, hit.id);
        const LabelBox* smallest = findBox(m_document.image().boxes, hits.front().id);
        const bool alike =
            own != nullptr && smallest != nullptr && own->box.area() < 2 * smallest->box.area();
        if (m_document.selection().contains(hit.id) && (hit.edges || alike))
            return hit;
    }
    return hits.empty() ? Hit() : hits.front();
}

void Canvas::updatePointer() {
    if (m_gesture == Gesture::Pan) {
        setCursor(Qt::ClosedHandCursor);
    } else if (m_gesture == Gesture::None) {
        const Hit hit = m_pointer && !m_drawing ? hitAt(*m_pointer) : Hit();
        m_hovered = hit.id;
        const bool onBox = findBox(m_document.image().boxes, hit.id) != nullptr;
        setCursor(onBox ? cursorFor(hit.edges) : m_drawing ? Qt::CrossCursor : Qt::ArrowCursor);
    }
    QStringList parts;
    const LabelBox* hovered = findBox(m_document.image().boxes, m_hovered);
    if (m_sketch.size() == 1 || hovered != nullptr) {
        const Box box = m_sketch.size() == 1 ? *m_sketch.begin() : hovered->box;
        parts.append(tr("box %1 × %2").arg(qRound(box.width())).arg(qRound(box.height())));
    }
    if (m_pointer)
        parts.append(tr("x %1, y %2")
                         .arg(qRound(m_view.toImage(*m_pointer).x()))
                         .arg(qRound(m_view.toImage(*m_pointer).y())));
    if (m_display.brightness != 50)
        parts.append(tr("brightness %1").arg(m_display.brightness));
    parts.append(tr("%1%").arg(qRound(m_view.zoom() * 100)));
    Q_EMIT readoutChanged(m_picture.levels.isEmpty() ? QString() : parts.join("     "));
    update();
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (m_gesture != Gesture::None)
        return;
    finishNudging();
    m_pointer = m_pressedAt = event->position();
    m_moved = false;
    m_pressed = hitAt(m_pressedAt);
    const bool left = event->button() == Qt::LeftButton;
    const bool adds = left && (event->modifiers() & Qt::ShiftModifier);
    if (event->button() == Qt::MiddleButton) {
        m_gesture = Gesture::Pan;
    } else if (left && m_drawing) {
        m_document.select({});
        m_gesture = Gesture::Draw;
    } else if (adds) {
        m_gesture = Gesture::Band;
    } else {
        // With Ctrl, a click adds to the selection and a drag makes a square, which shows later.
        if (!m_document.selection().contains(m_pressed.id) &&
            !(event->modifiers() & Qt::ControlModifier))
            m_document.select(m_pressed.id.isEmpty() ? QStringList() : QStringList{m_pressed.id});
        const bool onBox =
            findBox(m_document.image().boxes, m_pressed.id) != nullptr && m_document.editable();
        m_gesture = onBox ? Gesture::Adjust : Gesture::Pan;
        if (!left)
            m_pressed.edges = {};
    }
    if (m_gesture != Gesture::Pan)
        m_cache.refine();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = event->position();
    const QPointF step = position - m_pointer.value_or(position);
    m_pointer = position;
    m_moved = m_moved || (position - m_pressedAt).manhattanLength() >= leastDrag;
    const QPointF start = m_view.toImage(m_pressedAt);
    const QPointF delta = m_view.toImage(position) - start;
    const bool square = m_display.squares || (event->modifiers() & Qt::ControlModifier);
    const Box frame = m_document.frame();
    const LabelBox* pressed =
        m_gesture == Gesture::Adjust ? findBox(m_document.image().boxes, m_pressed.id) : nullptr;
    if (m_gesture == Gesture::Pan) {
        m_view.pan(step);
    } else if (m_gesture == Gesture::Draw && m_moved) {
        m_sketch[{}] = drawnBetween(start, start + delta, frame, square);
    } else if (pressed != nullptr && m_moved) {
        if (!m_document.selection().contains(pressed->id))
            m_document.select({pressed->id});
        m_sketch = m_pressed.edges ? Sketch{{pressed->id, dragged(pressed->box, m_pressed.edges,
                                                                  delta, frame, square)}}
                                   : movedTogether(m_document.selectedBoxes(), delta, frame);
    }
    updatePointer();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const Gesture gesture = std::exchange(m_gesture, Gesture::None);
    const QPoint at = event->globalPosition().toPoint();
    const bool clicked = !m_moved && gesture != Gesture::None && event->button() == Qt::LeftButton;
    if (gesture == Gesture::Draw) {
        finishDrawing();
    } else if (clicked && !m_pressed.id.isEmpty()) {
        event->modifiers() & (Qt::ShiftModifier | Qt::ControlModifier)
            ? m_document.toggleSelected(m_pressed.id)
            : m_document.select({m_pressed.id});
    } else if (gesture == Gesture::Band) {
        selectBand();
    } else if (event->button() == Qt::RightButton && gesture != Gesture::None) {
        if (!m_moved)
            Q_EMIT menuRequested(at);
        else if (gesture == Gesture::Adjust)
            Q_EMIT carried(Sketch(m_sketch), at);
        dropSketch();
    } else if (gesture == Gesture::Adjust) {
        m_sketch.removeIf([&](const auto& entry) {
            return m_pressed.edges && std::min(entry.value().width(), entry.value().height()) < 1;
        });
        m_document.reshape(std::exchange(m_sketch, {}));
    }
    updatePointer();
}

void Canvas::selectBand() {
    const QRectF band = QRectF(m_pressedAt, m_pointer.value_or(m_pressedAt)).normalized();
    QStringList ids = m_document.selection();
    for (const LabelBox& label : m_document.image().boxes)
        if (m_document.isShown(label) && band.contains(m_view.toScreen(label.box).center()))
            ids.append(label.id);
    ids.removeDuplicates();
    m_document.select(ids);
}

void Canvas::finishDrawing() {
    const Box box = m_sketch.value({});
    if (box.width() < 1 || box.height() < 1)
        return dropSketch();
    setDrawing(m_display.keepDrawing);
    Q_EMIT drawn(box);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && !m_drawing && event->modifiers() == Qt::NoModifier &&
        m_document.selection().contains(hitAt(event->position()).id))
        Q_EMIT activated();
    else
        mousePressEvent(event);
}

/// The pointer's menu waits for the button's release, since a drag may follow.
void Canvas::contextMenuEvent(QContextMenuEvent* event) {
    if (event->reason() == QContextMenuEvent::Keyboard)
        Q_EMIT menuRequested(event->globalPos());
}

void Canvas::leaveEvent(QEvent* /*event*/) {
    if (m_gesture == Gesture::None)
        m_pointer.reset();
    updatePointer();
}

void Canvas::wheelEvent(QWheelEvent* event) {
    const QPointF turn = event->angleDelta();
    const QPointF start = m_view.toImage(m_pressedAt);
    m_pointer = event->position();
    if (event->modifiers().testFlags(Qt::ControlModifier | Qt::ShiftModifier))
        m_display.brightness =
            std::clamp(m_display.brightness + qRound((turn.x() + turn.y()) / 24), 0, 100);
    else if (event->modifiers() & Qt::ControlModifier)
        zoomTo(m_view.zoom() * std::pow(1.2, turn.y() / 120));
    else
        m_view.pan((event->modifiers() & Qt::ShiftModifier ? turn.transposed() : turn) / 2);
    m_pressedAt = m_view.toScreen(start); // a drag goes on from the same point of the image
    updatePointer();
}

} // namespace fvrt
