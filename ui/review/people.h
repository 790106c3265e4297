#pragma once

#include "ui/editor/session.h"

#include <QComboBox>
#include <QDialog>

class QTreeWidget;

namespace fvrt {

/// Adds people to the project and sets their roles.
class PeopleDialog : public QDialog {
    Q_OBJECT
public:
    PeopleDialog(Session& session, QWidget* parent);

private:
    void list();

    Session& m_session;
    QTreeWidget* m_table;
};

/// Chooses who is at the keyboard.
class PersonBox : public QComboBox {
    Q_OBJECT
public:
    explicit PersonBox(Session& session);

private:
    void list();

    Session& m_session;
};

} // namespace fvrt
