#include "ui/editor/viewport.h"

namespace fvrt {
namespace {

constexpr double margin = 20; // leaves room for handles and tags at the border

} // namespace

void Viewport::setViewSize(QSize size) {
    m_view = size;
    m_fitted ? fitWindow() : place(m_origin);
}

void Viewport::setImageSize(QSize size, bool keepView) {
    m_image = size.expandedTo({1, 1});
    m_fitted || !keepView ? fitWindow() : place(m_origin);
}

QRectF Viewport::toScreen(const Box& box) const {
    return {toScreen(QPointF(box.x1, box.y1)), toScreen(QPointF(box.x2, box.y2))};
}

void Viewport::zoomAround(double zoom, QPointF anchor) {
    const QPointF fixed = toImage(anchor);
    m_zoom = std::clamp(zoom, 0.01, 40.0);
    m_fitted = false;
    place(anchor - fixed * m_zoom);
}

/// An image smaller than the view stays centred; a larger one cannot be pushed out of it.
void Viewport::place(QPointF origin) {
    const QSizeF spare = m_view - m_image * m_zoom;
    const auto placed = [](double wanted, double room) {
        constexpr double slack = 4 * margin;
        return room >= margin ? room / 2 : std::clamp(wanted, room - slack, slack);
    };
    m_origin = {placed(origin.x(), spare.width()), placed(origin.y(), spare.height())};
}

void Viewport::fitWindow() {
    zoomAround(std::min((m_view.width() - 2 * margin) / m_image.width(),
                        (m_view.height() - 2 * margin) / m_image.height()),
               {});
    m_fitted = true;
}

void Viewport::fitWidth() {
    zoomAround((m_view.width() - 2 * margin) / m_image.width(), {});
    place({0, margin});
}

void Viewport::fit(const Box& box) {
    zoomAround(0.6 * std::min(m_view.width() / box.width(), m_view.height() / box.height()), {});
    pan(centre() - toScreen(box).center());
}

void Viewport::reveal(const Box& box) {
    if (!QRectF({}, m_view).contains(toScreen(box).center()))
        pan(centre() - toScreen(box).center());
}

} // namespace fvrt
