#pragma once

#include "ui/annotate/picture_cache.h"
#include "ui/editor/document.h"
#include "ui/editor/drag.h"

#include <QWidget>

namespace fvrt {

/// Shows the document's image and turns the pointer and the arrow keys into edits.
class Canvas : public QWidget {
    Q_OBJECT
public:
    explicit Canvas(Document& document);

    /// While on, a drag draws a box instead of selecting, moving or panning.
    void setDrawing(bool drawing);
    /// Stops showing the box last announced by drawn().
    void dropSketch();
    void showBoxes(bool shown);
    void showTags(bool shown);
    /// What to say while no image is open.
    void setEmptyText(const QString& text);

    void zoomTo(double zoom) { zoomBy(zoom / m_zoom); }
    void zoomBy(double factor);
    void fitWindow();
    void fitWidth();

    QPointF toScreen(QPointF imagePoint) const { return m_origin + imagePoint * m_zoom; }
    QRectF toScreen(const Box& box) const;

Q_SIGNALS:
    void drawn(const fvrt::Box& box);
    void drawingChanged(bool drawing);
    /// A double click on the selected box or suggestion.
    void activated();
    void readoutChanged(const QString& text);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;

private:
    struct Hit {
        QString id;
        Qt::Edges edges = {};
    };
    /// A box as it would be if the gesture ended now. A new box has no id.
    struct Sketch {
        QString id;
        Box box;
    };

    void showImage();
    void paintBoxes(QPainter& painter) const;
    QPointF toImage(QPointF screenPoint) const { return (screenPoint - m_origin) / m_zoom; }
    Hit hitAt(QPointF screenPoint) const;
    void zoomAround(double zoom, QPointF anchor);
    void moveView(QPointF origin);
    void commitSketch();
    void updatePointer();

    Document& m_document;
    PictureCache m_cache;
    Picture m_picture;
    QString m_emptyText;
    double m_zoom = 1;
    QPointF m_origin; ///< the image's top-left corner on screen
    bool m_fitted = true;
    bool m_drawing = false;
    bool m_boxesShown = true;
    bool m_tagsShown = true;
    std::optional<QPointF> m_pointer;
    QPointF m_pressedAt;
    bool m_panning = false;
    std::optional<Drag> m_drag;
    std::optional<Sketch> m_sketch;
    QString m_hovered;
};

} // namespace fvrt
