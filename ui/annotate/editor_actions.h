#pragma once

#include "ui/annotate/canvas.h"
#include "ui/annotate/image_list.h"

#include <QActionGroup>

namespace fvrt {

/// Everything that can be done to the open image, with its key. Actions have stable ids, and are
/// enabled only when they apply.
class EditorActions : public QObject {
    Q_OBJECT
public:
    EditorActions(Document& document, Canvas& canvas, ImageList& images, QWidget* page);

    QAction* operator[](const QString& id) const { return findChild<QAction*>(id); }
    /// An empty id is a separator.
    void addTo(QWidget* menuOrToolBar, const QStringList& ids) const;
    /// For the time when another workspace is in front.
    void setActive(bool active) { m_group->setEnabled(active); }

    /// For a panel's own actions. `applies` is asked whenever the document changes.
    QAction* add(const char* id, const QString& text, const QKeySequence& key,
                 std::function<bool()> applies, const std::function<void()>& act);
    void updateStates();

    /// New boxes get this class without asking; empty asks each time.
    void setDefaultClass(const QString& name) { m_defaultClass = name; }

private:
    void addBoxActions();
    void addImageActions();
    void addViewActions();
    void askClass(const Box& box, const QString& current,
                  const std::function<void(const QString&)>& use);
    void labelNewBox(const Box& box);

    Document& m_document;
    Canvas& m_canvas;
    ImageList& m_images;
    QWidget* m_page;
    QActionGroup* m_group;
    std::vector<std::pair<QAction*, std::function<bool()>>> m_conditions;
    QString m_defaultClass;
    QString m_lastClass;
};

} // namespace fvrt
