#include "ui/annotate/class_picker.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QScreen>

namespace fvrt {

QString numberKeyOf(int place) {
    return place >= 0 && place < 10 ? QString::number((place + 1) % 10) : QString();
}

ClassPicker::ClassPicker(Session& session, Thumbnails& crops, const QStringList& recent,
                         QWidget* parent)
    : QFrame(parent, Qt::Popup), m_session(session),
      m_classes(recent + session.project().classes()),
      m_input(named(new QLineEdit(recent.value(0)), "className", tr("Class"))),
      m_list(named(new QListWidget, "classChoices", tr("Classes"))) {
    m_classes.removeDuplicates();
    auto* examples = new ClassExamples(session.project(), crops, 3);
    styled(this, "card");
    setAttribute(Qt::WA_DeleteOnClose);
    setLayout(column({m_input, m_list, examples}, 8));
    resize(examples->width() + 18,
           std::clamp(170 + 26 * static_cast<int>(m_classes.size()), 210, 410));
    m_input->setPlaceholderText(tr("Type a class name"));
    m_input->setMaxLength(200);
    m_input->selectAll();
    m_input->installEventFilter(this);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(m_input, &QLineEdit::textEdited, this, &ClassPicker::fill);
    connect(m_list, &QListWidget::itemClicked, this, [this] { pick(current()); });
    connect(m_list, &QListWidget::currentRowChanged, this,
            [this, examples] { examples->showClass(current()); });
    fill({});
}

/// A number picks its class until something has been typed.
bool ClassPicker::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::KeyPress || m_input->isModified())
        return false;
    for (int place = 0; place < 10; ++place) {
        if (static_cast<QKeyEvent*>(event)->text() == numberKeyOf(place) &&
            !m_session.classAt(place).isEmpty()) {
            pick(m_session.classAt(place));
            return true;
        }
    }
    return false;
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
        const int place = m_session.placeOf(name);
        const QString key = text.isEmpty() ? numberKeyOf(place) : QString();
        (new QListWidgetItem(swatch(classColour(place), key), name, m_list))
            ->setData(Qt::UserRole, name);
    }
    if (!text.isEmpty() && (matches.isEmpty() || rank(matches.first()) > 0)) {
        auto* item = new QListWidgetItem(tr("New class “%1”").arg(text));
        item->setData(Qt::UserRole, text);
        m_list->insertItem(static_cast<int>(std::ranges::count(matches, 1, rank)), item);
    }
    m_list->setCurrentRow(0);
}

QString ClassPicker::current() const {
    return m_list->currentItem() != nullptr ? m_list->currentItem()->data(Qt::UserRole).toString()
                                            : QString();
}

void ClassPicker::pick(const QString& name) {
    if (name.isEmpty())
        return;
    close();
    Q_EMIT picked(name);
}

void ClassPicker::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        pick(current());
    else if (event->key() == Qt::Key_Down)
        m_list->setCurrentRow(std::min(m_list->currentRow() + 1, m_list->count() - 1));
    else if (event->key() == Qt::Key_Up)
        m_list->setCurrentRow(std::max(m_list->currentRow() - 1, 0));
    else
        QFrame::keyPressEvent(event);
}

} // namespace fvrt
