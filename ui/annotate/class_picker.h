#pragma once

#include <QFrame>

class QLineEdit;
class QListWidget;

namespace fvrt {

/// A popup that asks for a box's class: type to narrow the list or to name a new class.
/// It deletes itself when it closes.
class ClassPicker : public QFrame {
    Q_OBJECT
public:
    ClassPicker(QStringList classes, const QString& current, QWidget* parent);
    void popUp(QPoint globalPosition);

Q_SIGNALS:
    void picked(const QString& name);
    void closed();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void closeEvent(QCloseEvent* /*event*/) override { Q_EMIT closed(); }

private:
    void fill(const QString& typed);
    void pick();

    QStringList m_classes;
    QLineEdit* m_input;
    QListWidget* m_list;
};

} // namespace fvrt
