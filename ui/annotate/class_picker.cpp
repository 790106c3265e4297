#include "ui/annotate/class_picker.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QScreen>

namespace fvrt {

ClassPicker::ClassPicker(QStringList classes, const QString& current, QWidget* parent)
    : QFrame(parent, Qt::Popup), m_classes(std::move(classes)),
      m_input(named(new QLineEdit(current), "className", tr("Class"))),
      m_list(named(new QListWidget, "classChoices", tr("Classes"))) {
    styled(this, "card");
    setAttribute(Qt::WA_DeleteOnClose);
    setLayout(column({m_input, m_list}, 8));
    resize(240, std::clamp(90 + 26 * static_cast<int>(m_classes.size()), 130, 330));
    m_input->setPlaceholderText(tr("Type a class name"));
    m_input->setMaxLength(200);
    m_input->selectAll();
    m_list->setFocusPolicy(Qt::NoFocus);
    fill({});
    m_list->setCurrentRow(std::max(0, static_cast<int>(m_classes.indexOf(current))));
    connect(m_input, &QLineEdit::textEdited, this, &ClassPicker::fill);
    connect(m_list, &QListWidget::itemClicked, this, &ClassPicker::pick);
}

void ClassPicker::popUp(QPoint globalPosition) {
    const QRect room = parentWidget()->screen()->availableGeometry();
    move(std::max(room.left(), std::min(globalPosition.x(), room.right() - width())),
         std::max(room.top(), std::min(globalPosition.y(), room.bottom() - height())));
    show();
    m_input->setFocus();
}

/// The exact name comes first, then names that start with the text, then the new class, then names
/// that only contain it: "apple" and Enter must not give "pineapple".
void ClassPicker::fill(const QString& typed) {
    const QString text = typed.simplified();
    const auto rank = [&](const QString& name) {
        return name.compare(text, Qt::CaseInsensitive) == 0 ? 0
               : name.startsWith(text, Qt::CaseInsensitive) ? 1
                                                            : 2;
    };
    QStringList matches = m_classes.filter(text, Qt::CaseInsensitive);
    std::ranges::stable_sort(matches, {}, rank);
    m_list->clear();
    for (const QString& name : std::as_const(matches)) {
        auto* item =
            new QListWidgetItem(swatch(classColour(m_classes.indexOf(name))), name, m_list);
        item->setData(Qt::UserRole, name);
    }
    if (!text.isEmpty() && (matches.isEmpty() || rank(matches.first()) > 0)) {
        auto* item = new QListWidgetItem(tr("New class “%1”").arg(text));
        item->setData(Qt::UserRole, text);
        m_list->insertItem(static_cast<int>(std::ranges::count(matches, 1, rank)), item);
    }
    m_list->setCurrentRow(0);
}

void ClassPicker::pick() {
    if (const QListWidgetItem* item = m_list->currentItem()) {
        close();
        Q_EMIT picked(item->data(Qt::UserRole).toString());
    }
}

void ClassPicker::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        pick();
    else if (event->key() == Qt::Key_Down)
        m_list->setCurrentRow(std::min(m_list->currentRow() + 1, m_list->count() - 1));
    else if (event->key() == Qt::Key_Up)
        m_list->setCurrentRow(std::max(m_list->currentRow() - 1, 0));
    else
        QFrame::keyPressEvent(event);
}

} // namespace fvrt
