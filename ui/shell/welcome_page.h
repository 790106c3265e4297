#pragma once

#include <QWidget>

namespace fvrt {

/// What the window offers while no project is open.
class WelcomePage : public QWidget {
    Q_OBJECT
public:
    WelcomePage(QAction* openFolder, QAction* demo, const QStringList& recentFolders);

Q_SIGNALS:
    void recentChosen(const QString& folder);
};

} // namespace fvrt
