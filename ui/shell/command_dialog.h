#pragma once

#include <QDialog>

class QKeySequenceEdit;
class QLabel;
class QLineEdit;
class QTreeWidget;

namespace fvrt {

/// Every action of a window: found by name, run, or given another key. It deletes itself.
class CommandDialog : public QDialog {
    Q_OBJECT
public:
    explicit CommandDialog(QWidget* window);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void list();
    QAction* current() const;
    void run();
    void rebind(const QKeySequence& key);

    QLineEdit* m_search;
    QTreeWidget* m_table;
    QKeySequenceEdit* m_key;
    QLabel* m_note;
    QList<QAction*> m_listed;
};

} // namespace fvrt
