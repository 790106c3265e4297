#pragma once

#include "dataset/project/statistics.h"
#include "ui/common/widgets.h"
#include "ui/editor/session.h"

namespace fvrt {

/// What the project holds: counts by class, scale, status and split, and the files' problems.
class DatasetPage : public QWidget {
    Q_OBJECT
public:
    DatasetPage(Session& session, QAction* classes, QAction* importing, QAction* exporting);

Q_SIGNALS:
    void imageRequested(int index);
    void statusRequested(fvrt::Status status);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void follow();
    void listClasses(const Statistics& statistics);
    void listProblems();
    /// Opens its image. A file that belongs to none can be shown in the file manager.
    void goTo(const Problem& problem, bool orItsFolder);

    Session& m_session;
    Tile* m_images;
    Tile* m_finished;
    Tile* m_boxes;
    Tile* m_occluded;
    Tile* m_split;
    QTreeWidget* m_classes;
    QTreeWidget* m_statuses;
    QTreeWidget* m_problems;
    QLabel* m_note;
};

} // namespace fvrt
