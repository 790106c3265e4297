#pragma once

#include "dataset/jobs/exporter.h"
#include "ui/editor/session.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;

namespace fvrt {

/// Asks what to export and where, and says beforehand what the format cannot carry.
class ExportDialog : public QDialog {
    Q_OBJECT
public:
    static void offer(Session& session, QWidget* parent);

private:
    ExportDialog(Session& session, QWidget* parent);
    Exporter::Kind kind() const;
    bool labelsOnly() const;
    void suggestPath();
    void browse();
    std::optional<Exporter> plan();
    void write();

    Session& m_session;
    QComboBox* m_format;
    QComboBox* m_subset;
    QCheckBox* m_withImages;
    QLineEdit* m_path;
    QLabel* m_notes;
};

} // namespace fvrt
