#include "ui/annotate/editor_actions.h"

#include "ui/common/keys.h"

#include <QAbstractButton>
#include <QApplication>
#include <QKeyEvent>
#include <QSettings>

namespace fvrt {
namespace {

/// Lets Space press a button that was reached with Tab, instead of verifying the image.
class SpaceForButtons : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() == QEvent::FocusIn && watched->isWidgetType()) {
            const Qt::FocusReason reason = dynamic_cast<QFocusEvent&>(*event).reason();
            m_tabbed = reason == Qt::TabFocusReason || reason == Qt::BacktabFocusReason;
        } else if (event->type() == QEvent::ShortcutOverride && m_tabbed &&
                   dynamic_cast<QKeyEvent&>(*event).key() == Qt::Key_Space &&
                   qobject_cast<QAbstractButton*>(watched) != nullptr) {
            event->accept();
            return true;
        }
        return false;
    }

private:
    bool m_tabbed = false;
};

} // namespace

EditorActions::EditorActions(Document& document, Canvas& canvas, QWidget* page)
    : QObject(page), m_document(document), m_canvas(canvas), m_page(page),
      m_group(new QActionGroup(this)) {
    m_group->setExclusive(false);
    qApp->installEventFilter(new SpaceForButtons(this));
    connect(&document, &Document::changed, this, &EditorActions::updateStates);
    connect(&document.undoGroup(), &QUndoGroup::indexChanged, this, &EditorActions::updateStates);
    connect(&canvas, &Canvas::drawingChanged, this, &EditorActions::updateStates);
}

QAction* EditorActions::add(const QString& id, const QString& text, const QKeySequence& key,
                            Condition applies, const std::function<void()>& act) {
    QAction* action = Keys::bind(new QAction(text, this), id, {key});
    action->setAutoRepeat(false);
    m_byId.insert(id, action);
    if (applies) {
        m_group->addAction(action)->setEnabled(applies());
        m_states.push_back({action, std::move(applies)});
    }
    m_page->addAction(action);
    connect(action, &QAction::triggered, this, [this, id, act] {
        if (!id.startsWith("nudge"))
            m_canvas.finishNudging();
        m_document.session().attempt(act);
    });
    return action;
}

QAction* EditorActions::addChecked(const QString& id, const QString& text, const QKeySequence& key,
                                   Condition applies, Condition checked,
                                   const std::function<void()>& act) {
    QAction* action = add(id, text, key, std::move(applies), [this, act] {
        act();
        updateStates();
    });
    action->setCheckable(true);
    m_states.back().checked = std::move(checked);
    return action;
}

QAction* EditorActions::addSwitch(const QString& id, const QString& text, const QKeySequence& key,
                                  bool initial, const std::function<void(bool)>& apply) {
    QAction* action = add(
        id, text, key, [] { return true; },
        [this, id, apply] {
            QSettings().setValue("modes/" + id, m_byId[id]->isChecked());
            apply(m_byId[id]->isChecked());
        });
    action->setCheckable(true);
    action->setChecked(QSettings().value("modes/" + id, initial).toBool());
    apply(action->isChecked());
    return action;
}

void EditorActions::addTo(QWidget* menuOrToolBar, const QStringList& ids) const {
    for (const QString& id : ids) {
        QAction* action = id.isEmpty() ? new QAction(menuOrToolBar) : (*this)[id];
        action->setSeparator(id.isEmpty());
        menuOrToolBar->addAction(action);
    }
}

void EditorActions::updateStates() {
    for (const auto& [action, applies, checked] : m_states) {
        action->setEnabled(applies());
        if (checked)
            action->setChecked(checked());
    }
    if (!m_document.editable())
        m_canvas.setDrawing(false);
}

EditorActions::Condition EditorActions::isOpen() const {
    return [this] { return m_document.index() >= 0; };
}

EditorActions::Condition EditorActions::isEditable() const {
    return [this] { return m_document.editable(); };
}

EditorActions::Condition EditorActions::hasBox() const {
    return [this] { return m_document.editable() && m_document.selectedBox() != nullptr; };
}

} // namespace fvrt
