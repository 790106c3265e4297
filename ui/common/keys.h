#pragma once

#include <QAction>
#include <QCoreApplication>

namespace fvrt {

/// Actions' keys, and the user's changes to them.
class Keys {
    Q_DECLARE_TR_FUNCTIONS(Keys)
public:
    /// Gives an action its stable id, and the user's key for it or else `defaults`.
    static QAction* bind(QAction* action, const QString& id,
                         const QList<QKeySequence>& defaults = {});
    /// All that were bound, below `window`.
    static QList<QAction*> actionsIn(const QWidget* window);

    /// Any other action loses that key. An empty one leaves the action without.
    static void rebind(const QWidget* window, const QAction* action, const QKeySequence& key);
    static void restoreDefaults(const QWidget* window);

    /// A press that matches several of these triggers the first.
    static void settleTies(const QList<QAction*>& actions);
};

} // namespace fvrt
