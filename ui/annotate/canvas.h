#pragma once

#include "ui/annotate/scene_painter.h"
#include "ui/editor/drag.h"

#include <QWidget>

namespace fvrt {

/// Shows the document's image and turns the pointer into edits.
class Canvas : public QWidget {
    Q_OBJECT
public:
    explicit Canvas(Document& document);

    /// While on, a drag draws a box instead of selecting, moving or panning.
    void setDrawing(bool drawing);
    bool drawing() const { return m_drawing; }
    /// Ends the gesture, or the drawing mode, or else the selection.
    void cancel();
    /// Stops showing the box last announced by drawn().
    void dropSketch();
    /// Moves those `edges` of the selected boxes, or all four. A held key is one edit.
    void nudge(Qt::Edges edges, QPointF step);
    /// Saves what nudge() has gathered.
    void finishNudging();
    /// Selects the next of the boxes under the pointer, or of those that overlap the selected one.
    void cycleStack();

    const Display& display() const { return m_display; }
    void changeDisplay(const std::function<void(Display&)>& change);
    const Viewport& view() const { return m_view; }
    void changeView(const std::function<void(Viewport&)>& change);
    /// Around the pointer, or the middle.
    void zoomTo(double zoom);
    /// What to say while no image is open.
    void setEmptyText(const QString& text);
    /// Decodes these images ahead of time.
    void prefetch(const std::vector<int>& images) { m_cache.prefetch(images, room()); }

Q_SIGNALS:
    void drawn(const fvrt::Box& box);
    void drawingChanged(bool drawing);
    /// A double click on a selected box or suggestion.
    void activated();
    void menuRequested(QPoint globalPosition);
    /// The selected boxes were dragged with the right button, and are to be copied or moved.
    void carried(const fvrt::Sketch& places, QPoint globalPosition);
    void readoutChanged(const QString& text);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;

private:
    enum class Gesture { None, Pan, Draw, Adjust, Band };
    struct Hit {
        QString id;
        Qt::Edges edges = {};
    };

    void showImage();
    QSize room() const { return size().expandedTo({760, 570}) * devicePixelRatioF(); }
    /// The smallest box first.
    std::vector<Hit> hitsAt(QPointF screenPoint) const;
    Hit hitAt(QPointF screenPoint) const;
    void selectBand();
    void finishDrawing();
    void updatePointer();

    Document& m_document;
    PictureCache m_cache;
    Picture m_picture;
    QTimer m_dwell;   ///< until the image is decoded whole
    QTimer m_nudging; ///< for a nudge that no key's release ends
    Viewport m_view;
    Display m_display;
    QString m_emptyText;
    bool m_drawing = false;
    std::optional<QPointF> m_pointer;
    QString m_hovered;

    Gesture m_gesture = Gesture::None;
    QPointF m_pressedAt;
    Hit m_pressed;
    bool m_moved = false;
    Sketch m_sketch;
};

} // namespace fvrt
