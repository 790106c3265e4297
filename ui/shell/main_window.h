#pragma once

#include "ui/common/widgets.h"
#include "ui/shell/project_view.h"

#include <QMainWindow>

namespace fvrt {

/// Holds the welcome page or one project, and the menus that do not depend on a project.
class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    /// Opens `path`, or offers the welcome page.
    explicit MainWindow(const QString& path = {}, const Opening& opening = {});
    ~MainWindow() override;

    /// Opens a folder or an image. On failure says why, and leaves the window as it was.
    bool open(const QString& path, const Opening& opening = {});
    /// Null on the welcome page.
    ProjectView* projectView() const { return qobject_cast<ProjectView*>(m_page); }

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    QAction* add(QMenu* menu, const char* id, const QString& text, const QKeySequence& key,
                 const std::function<void()>& act);
    void makeFileMenu();
    void makeHelpMenu();
    bool finishSaving() const;
    void resetSettings();
    void setPage(QWidget* page);
    void showWelcome();
    void reopen(const QString& path = {});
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
    QMenu* m_fileMenu = nullptr;
    QAction* m_afterProjectFiles = nullptr;
    Opening m_opening;
    QList<QAction*> m_projectActions;
};

} // namespace fvrt
