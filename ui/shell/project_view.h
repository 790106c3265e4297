#pragma once

#include "ui/editor/document.h"

#include <QWidget>

class QActionGroup;
class QLabel;
class QMenu;
class QStackedWidget;

namespace fvrt {

class DatasetPage;
class EditorPage;
class TrainPage;

/// One open project: the four workspaces and the bar that switches between them.
class ProjectView : public QWidget {
    Q_OBJECT
public:
    enum class Workspace { Annotate, Review, Dataset, Train };

    /// Opens a folder, or an image in its folder. Throws if that cannot be done.
    ProjectView(const QString& path, const Opening& opening, QAction* guideline);
    ~ProjectView() override;

    Session& session() { return m_session; }
    Document& document() { return m_document; }
    void showWorkspace(Workspace workspace);
    /// The menus that belong to a project. They go when this view does.
    QList<QMenu*> makeMenus();
    QList<QAction*> makeFileActions();
    /// Returns false if the last changes could not be saved, which has then been announced.
    bool finishSaving();

Q_SIGNALS:
    void readoutChanged(const QString& text);

private:
    QWidget* makeTopBar(QAction* guideline);
    // These are made when first needed, so that the first image comes sooner.
    QWidget* datasetPage();
    QWidget* trainPage();
    void notePosition();

    Session m_session;
    Document m_document;
    EditorPage* m_editor;
    DatasetPage* m_dataset = nullptr;
    TrainPage* m_train = nullptr;
    QStackedWidget* m_pages;
    QActionGroup* m_workspaces;
    QLabel* m_activity;
    QTimer m_position;
};

} // namespace fvrt
