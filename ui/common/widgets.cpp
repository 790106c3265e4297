#include "ui/common/widgets.h"

#include <QAction>
#include <QHeaderView>

namespace fvrt {
namespace {

template <typename Box>
Box* filled(std::initializer_list<Item> items, int margin) {
    auto* layout = new Box;
    layout->setContentsMargins(margin, margin, margin, margin);
    layout->setSpacing(8);
    for (const Item& item : items) {
        if (const auto* widget = std::get_if<QWidget*>(&item))
            layout->addWidget(*widget);
        else if (const auto* inner = std::get_if<QLayout*>(&item))
            layout->addLayout(*inner);
        else
            layout->addStretch(1);
    }
    return layout;
}

} // namespace

QLabel* label(const QString& text, const char* look) {
    auto* widget = styled(new QLabel, look);
    widget->setTextFormat(Qt::PlainText);
    widget->setText(text);
    return widget;
}

QLabel* paragraph(const QString& text, const char* look) {
    QLabel* widget = label(text, look);
    widget->setWordWrap(true);
    widget->setMinimumWidth(1); // a long word must not widen the window
    return widget;
}

QString plainTip(const QString& text) {
    return text.isEmpty() ? text : Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal);
}

QString figureText(std::optional<double> value) {
    return value ? QLocale().toString(*value, 'f', 3) : QString(QChar(0x2013));
}

QPushButton* button(const char* id, const QString& text, const char* look) {
    auto* widget = styled(new QPushButton(text), look);
    widget->setObjectName(id);
    return widget;
}

QPushButton* button(QAction* action, const QString& text, const char* look) {
    QPushButton* widget = button(qPrintable(action->objectName()), text, look);
    widget->setToolTip(action->toolTip());
    widget->setFocusPolicy(Qt::TabFocus); // a click leaves the keyboard with the image
    widget->setEnabled(action->isEnabled());
    QObject::connect(action, &QAction::changed, widget,
                     [=] { widget->setEnabled(action->isEnabled()); });
    QObject::connect(widget, &QPushButton::clicked, action, &QAction::trigger);
    return widget;
}

QHBoxLayout* row(std::initializer_list<Item> items, int margin) {
    return filled<QHBoxLayout>(items, margin);
}

QVBoxLayout* column(std::initializer_list<Item> items, int margin) {
    return filled<QVBoxLayout>(items, margin);
}

QWidget* wrapped(QLayout* layout, const char* look) {
    auto* widget = styled(new QWidget, look);
    widget->setLayout(layout);
    return widget;
}

QWidget* card(const QString& title, QWidget* content) {
    QVBoxLayout* layout = column({label(title, "heading")}, 12);
    layout->addWidget(content, 1);
    return wrapped(layout, "card");
}

QTreeWidget* table(const char* id, const QStringList& headers) {
    auto* widget = named(new QTreeWidget, id, headers.first());
    widget->setHeaderLabels(headers);
    widget->setRootIsDecorated(false);
    widget->setUniformRowHeights(true);
    widget->header()->setStretchLastSection(false);
    widget->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    widget->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    for (int i = 1; i < headers.size(); ++i)
        widget->headerItem()->setTextAlignment(i, Qt::AlignRight | Qt::AlignVCenter);
    return widget;
}

QTreeWidgetItem* addRow(QTreeWidget* table, const QVariantList& cells) {
    auto* item = new QTreeWidgetItem;
    for (int i = 0; i < cells.size(); ++i) {
        item->setData(i, Qt::DisplayRole, cells[i]);
        item->setData(i, Qt::TextAlignmentRole,
                      table->headerItem()->data(i, Qt::TextAlignmentRole));
    }
    table->addTopLevelItem(item);
    return item;
}

Tile::Tile(const QString& caption) : m_value(label({}, "figure")) {
    styled(this, "card");
    setLayout(column({m_value, label(caption, "muted")}, 10));
    layout()->setSpacing(0);
}

Banner::Banner(const char* id) : m_text(paragraph({}, "")), m_buttons(row({})) {
    styled(this, "banner")->setObjectName(id);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    QHBoxLayout* whole = row({m_text, m_buttons}, 8);
    whole->setStretch(0, 1);
    setLayout(whole);
    hide();
}

void Banner::present(const QString& text, const std::vector<Choice>& choices) {
    if (text == m_text->text())
        return;
    m_text->setText(text);
    while (const std::unique_ptr<QLayoutItem> item{m_buttons->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    for (const Choice& choice : choices) {
        QPushButton* widget = button("choice", QString(choice.text).replace('&', "&&"));
        connect(widget, &QPushButton::clicked, this, choice.act);
        m_buttons->addWidget(widget);
    }
    setHidden(text.isEmpty());
}

} // namespace fvrt
