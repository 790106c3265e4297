#pragma once

#include "dataset/core/models.h"

#include <QComboBox>

namespace fvrt {

/// Offers the weights that a run can start from: published ones, scratch, earlier runs, a folder.
class StartBox : public QComboBox {
    Q_OBJECT
public:
    StartBox();

    /// What Start::find() takes.
    QString from() const { return currentData().toString(); }
    void setModel(const ModelSpec& model);
    /// Goes back to the model's own start.
    void forgetChoice();
    void setRuns(const QStringList& folders);

Q_SIGNALS:
    void changed();

private:
    void fill();
    void choose();

    ModelSpec m_model;
    QStringList m_runs;
    QString m_folder;
    QString m_chosen; ///< by the user; empty follows the model's default
};

} // namespace fvrt
