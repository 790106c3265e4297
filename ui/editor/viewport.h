#pragma once

#include "dataset/core/box.h"

#include <QRectF>

namespace fvrt {

/// Which part of an image a view shows, and how large.
class Viewport {
public:
    void setViewSize(QSize size);
    /// Fits the new image, unless the zoom and position are to be kept.
    void setImageSize(QSize size, bool keepView);

    double zoom() const { return m_zoom; }
    QPointF toScreen(QPointF imagePoint) const { return m_origin + imagePoint * m_zoom; }
    QRectF toScreen(const Box& box) const;
    QPointF toImage(QPointF screenPoint) const { return (screenPoint - m_origin) / m_zoom; }
    QPointF centre() const { return QRectF({}, m_view).center(); }

    /// The point of the image under `anchor` stays there.
    void zoomAround(double zoom, QPointF anchor);
    void pan(QPointF step) { place(m_origin + step); }
    void fitWindow();
    void fitWidth();
    void fit(const Box& box);
    /// Pans, if that is needed to show the middle of `box`.
    void reveal(const Box& box);

private:
    void place(QPointF origin);

    QSizeF m_view{1, 1};
    QSizeF m_image{1, 1};
    double m_zoom = 1;
    QPointF m_origin; ///< the image's top-left corner on screen
    bool m_fitted = true;
};

} // namespace fvrt
