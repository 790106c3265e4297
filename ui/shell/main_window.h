#pragma once

#include "ui/common/widgets.h"
#include "ui/shell/project_view.h"

#include <QMainWindow>

namespace fvrt {

/// Holds the welcome page or one project, and the menus that do not depend on a project.
class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    MainWindow();
    ~MainWindow() override;

    /// Opens a folder or an image. On failure says why, and leaves the window as it was.
    bool open(const QString& path);
    /// Null on the welcome page.
    ProjectView* projectView() const { return qobject_cast<ProjectView*>(m_page); }

private:
    void makeMenus();
    void setPage(QWidget* page);
    void showWelcome();
    void reopen();
    void openDemo();
    void showGuideline();
    void showFailure(const QString& message);
    void showTitle();

    Banner* m_failure;
    QVBoxLayout* m_layout;
    QWidget* m_page = nullptr;
    QLabel* m_position;
    QLabel* m_readout;
    QAction* m_openFolder = nullptr;
    QAction* m_demo = nullptr;
    QAction* m_guideline = nullptr;
    QAction* m_helpMenu = nullptr;
    QList<QAction*> m_projectActions;
};

} // namespace fvrt
