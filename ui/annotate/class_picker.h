#pragma once

#include "ui/annotate/class_examples.h"
#include "ui/editor/session.h"

#include <QFrame>

class QLineEdit;
class QListWidget;

namespace fvrt {

/// A popup that asks for a box's class: type to narrow the list or to name a new class, or press
/// a class's number. It deletes itself when it closes.
class ClassPicker : public QFrame {
    Q_OBJECT
public:
    /// The `recent` classes come first, and the very first is chosen.
    ClassPicker(Session& session, Thumbnails& crops, const QStringList& recent, QWidget* parent);
    void popUp(QPoint globalPosition);

Q_SIGNALS:
    void picked(const QString& name);
    void closed();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void closeEvent(QCloseEvent* /*event*/) override { Q_EMIT closed(); }

private:
    void fill(const QString& typed);
    void pick(const QString& name);
    QString current() const;

    Session& m_session;
    QStringList m_classes;
    QLineEdit* m_input;
    QListWidget* m_list;
};

/// "1" to "9" and "0" for the first ten places, and then nothing.
QString numberKeyOf(int place);

} // namespace fvrt
