#include "ui/common/keys.h"

#include "ui/common/widgets.h"

#include <QSettings>
#include <QShortcutEvent>

namespace fvrt {
namespace {

constexpr const char* defaultsProperty = "defaultKeys";

/// By the actions' ids.
QVariantMap chosenKeys() {
    return QSettings().value("keys").toMap();
}

void apply(QAction* action, const QVariantMap& chosen) {
    QList<QKeySequence> keys = action->property(defaultsProperty).value<QList<QKeySequence>>();
    keys.removeIf([&](const QKeySequence& key) {
        return key.isEmpty() || std::ranges::count(chosen, key.toString()) > 0;
    });
    if (chosen.contains(action->objectName()))
        keys = {QKeySequence(chosen[action->objectName()].toString())};
    action->setShortcuts(keys);
    const QString key = action->shortcut().toString(QKeySequence::NativeText);
    action->setToolTip(
        plainTip(key.isEmpty() ? action->text() : Keys::tr("%1 (%2)").arg(action->text(), key)));
}

void store(const QWidget* window, const QVariantMap& chosen) {
    QSettings().setValue("keys", chosen);
    for (QAction* action : Keys::actionsIn(window))
        apply(action, chosen);
}

class TieBreaker : public QObject {
public:
    explicit TieBreaker(QAction* winner) : QObject(winner), m_winner(winner) {}

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() != QEvent::Shortcut ||
            !static_cast<QShortcutEvent*>(event)->isAmbiguous())
            return false;
        m_winner->trigger();
        return true;
    }

private:
    QAction* m_winner;
};

} // namespace

QAction* Keys::bind(QAction* action, const QString& id, const QList<QKeySequence>& defaults) {
    action->setObjectName(id);
    action->setProperty(defaultsProperty, QVariant::fromValue(defaults));
    apply(action, chosenKeys());
    return action;
}

QList<QAction*> Keys::actionsIn(const QWidget* window) {
    QList<QAction*> actions = window->findChildren<QAction*>();
    actions.removeIf(
        [](const QAction* action) { return !action->property(defaultsProperty).isValid(); });
    return actions;
}

void Keys::rebind(const QWidget* window, const QAction* action, const QKeySequence& key) {
    QVariantMap chosen = chosenKeys();
    for (QVariant& other : chosen)
        if (other == key.toString())
            other = QString();
    chosen[action->objectName()] = key.toString();
    store(window, chosen);
}

void Keys::restoreDefaults(const QWidget* window) {
    store(window, {});
}

void Keys::settleTies(const QList<QAction*>& actions) {
    auto* breaker = new TieBreaker(actions.first());
    for (QAction* action : actions)
        action->installEventFilter(breaker);
}

} // namespace fvrt
