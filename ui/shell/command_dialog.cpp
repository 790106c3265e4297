#include "ui/shell/command_dialog.h"

#include "ui/common/keys.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QKeyEvent>
#include <QKeySequenceEdit>
#include <QLineEdit>
#include <QTimer>

namespace fvrt {
namespace {

QString nameOfAction(const QAction* action) {
    return action->text().replace("&&", "&");
}

} // namespace

CommandDialog::CommandDialog(QWidget* window)
    : QDialog(window), m_search(named(new QLineEdit, "commandSearch", tr("Find a command"))),
      m_table(table("commands", {tr("Command"), tr("Key")})),
      m_key(named(new QKeySequenceEdit, "commandKey", tr("New key"))),
      m_note(paragraph(
          tr("Enter runs the command. To give it another key, press Tab and then that key."))) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Commands and keys"));
    resize(560, 560);
    m_search->setPlaceholderText(tr("Type a command's name"));
    m_table->setFocusPolicy(Qt::NoFocus);
    QPushButton* none = button("noKey", tr("No key"));
    QPushButton* defaults = button("defaultKeys", tr("Restore all keys"));
    for (QPushButton* one : {none, defaults})
        one->setAutoDefault(false);
    setLayout(column(
        {m_search, m_table, row({label(tr("New key"), "muted"), m_key, none, defaults}), m_note},
        14));

    connect(m_search, &QLineEdit::textChanged, this, &CommandDialog::list);
    connect(m_search, &QLineEdit::returnPressed, this, &CommandDialog::run);
    connect(m_table, &QTreeWidget::itemDoubleClicked, this, &CommandDialog::run);
    m_key->installEventFilter(this);
    connect(none, &QPushButton::clicked, this, [this] { rebind({}); });
    connect(defaults, &QPushButton::clicked, this, [this] {
        Keys::restoreDefaults(parentWidget());
        list();
    });
    list();
}

/// The field itself would wait a second for further keys.
bool CommandDialog::eventFilter(QObject* watched, QEvent* event) {
    if (watched == m_key && event->type() == QEvent::KeyPress) {
        QTimer::singleShot(0, this, [this] {
            if (!m_key->keySequence().isEmpty())
                rebind(m_key->keySequence()[0]);
        });
    }
    return QDialog::eventFilter(watched, event);
}

QAction* CommandDialog::current() const {
    return m_listed.value(m_table->currentIndex().row());
}

void CommandDialog::list() {
    const QStringList words = m_search->text().split(' ', Qt::SkipEmptyParts);
    m_listed = Keys::actionsIn(parentWidget());
    m_listed.removeIf([&](const QAction* action) {
        return !std::ranges::all_of(words, [&](const QString& word) {
            return action->text().contains(word, Qt::CaseInsensitive);
        });
    });
    std::ranges::sort(m_listed, {}, [&](const QAction* action) {
        return std::pair(!action->text().startsWith(m_search->text(), Qt::CaseInsensitive),
                         action->text());
    });
    m_table->clear();
    for (const QAction* action : std::as_const(m_listed)) {
        QTreeWidgetItem* item = addRow(
            m_table, {nameOfAction(action), action->shortcut().toString(QKeySequence::NativeText)});
        if (!action->isEnabled())
            item->setForeground(0, Theme::current().muted);
    }
    m_table->setCurrentItem(m_table->topLevelItem(0));
}

void CommandDialog::run() {
    QAction* action = current();
    if (action == nullptr)
        return;
    if (!action->isEnabled())
        return m_note->setText(tr("“%1” does not apply at the moment.").arg(nameOfAction(action)));
    accept();
    QTimer::singleShot(0, action, &QAction::trigger);
}

void CommandDialog::rebind(const QKeySequence& key) {
    const QAction* action = current();
    if (action == nullptr)
        return;
    const QString spelt = key.toString(QKeySequence::NativeText);
    m_note->setText(key.isEmpty() ? tr("“%1” has no key.").arg(nameOfAction(action))
                                  : tr("%1 is now “%2”.").arg(spelt, nameOfAction(action)));
    for (const QAction* other : Keys::actionsIn(parentWidget()))
        if (other != action && !key.isEmpty() && other->shortcuts().contains(key))
            m_note->setText(m_note->text() + ' ' +
                            tr("“%1” has lost it.").arg(nameOfAction(other)));
    Keys::rebind(parentWidget(), action, key);
    list();
    m_table->setCurrentItem(m_table->topLevelItem(static_cast<int>(m_listed.indexOf(action))));
    m_search->setFocus();
    m_key->clear();
}

void CommandDialog::keyPressEvent(QKeyEvent* event) {
    const int step = event->key() == Qt::Key_Down ? 1 : event->key() == Qt::Key_Up ? -1 : 0;
    if (step == 0)
        QDialog::keyPressEvent(event);
    else if (QTreeWidgetItem* item = m_table->topLevelItem(m_table->currentIndex().row() + step))
        m_table->setCurrentItem(item);
}

} // namespace fvrt
