#pragma once

#include <QWidget>

class QLineEdit;
class QSpinBox;
class QVBoxLayout;

namespace fvrt {

/// The commands that train a run on a server.
class ServerView : public QWidget {
    Q_OBJECT
public:
    ServerView();

    /// No more GPUs can share a run than its `batch` has images.
    void setRun(const QString& runFolder, int batch);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void showCommands();

    QString m_folder;
    QLineEdit* m_server;
    QSpinBox* m_gpus;
    QVBoxLayout* m_whole;
    QWidget* m_steps = nullptr;
};

} // namespace fvrt
