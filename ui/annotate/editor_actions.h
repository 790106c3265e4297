#pragma once

#include "ui/annotate/canvas.h"

#include <QActionGroup>

namespace fvrt {

/// Everything that can be done in the editor, with its key. Actions have stable ids, and are
/// enabled only when they apply.
class EditorActions : public QObject {
    Q_OBJECT
public:
    using Condition = std::function<bool()>;

    EditorActions(Document& document, Canvas& canvas, QWidget* page);

    QAction* operator[](const QString& id) const { return m_byId.value(id); }
    /// An empty id is a separator.
    void addTo(QWidget* menuOrToolBar, const QStringList& ids) const;
    /// For the time when another workspace is in front.
    void setActive(bool active) { m_group->setEnabled(active); }

    /// `applies` is asked whenever the document changes. Without it, the action works in every
    /// workspace.
    QAction* add(const QString& id, const QString& text, const QKeySequence& key, Condition applies,
                 const std::function<void()>& act);
    /// One that has a tick while `checked` holds.
    QAction* addChecked(const QString& id, const QString& text, const QKeySequence& key,
                        Condition applies, Condition checked, const std::function<void()>& act);
    /// A mode that is remembered. `apply` is called at once, and on each change.
    QAction* addSwitch(const QString& id, const QString& text, const QKeySequence& key,
                       bool initial, const std::function<void(bool)>& apply);
    void updateStates();

    Condition isOpen() const;
    Condition isEditable() const;
    /// A box is selected, and can be changed.
    Condition hasBox() const;

private:
    struct State {
        QAction* action;
        Condition applies;
        Condition checked = {};
    };

    Document& m_document;
    Canvas& m_canvas;
    QWidget* m_page;
    QActionGroup* m_group;
    QHash<QString, QAction*> m_byId;
    std::vector<State> m_states;
};

class ImageList;

// Each adds the actions of one kind.
void addBoxActions(EditorActions& actions, Document& document, Canvas& canvas);
void addViewActions(EditorActions& actions, Document& document, Canvas& canvas);
void addImageActions(EditorActions& actions, Document& document, ImageList& images);
void addFileActions(EditorActions& actions, Document& document, ImageList& images);

} // namespace fvrt
