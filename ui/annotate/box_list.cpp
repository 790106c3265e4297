#include "ui/annotate/box_list.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QPainter>

namespace fvrt {

BoxList::BoxList(Document& document) : m_document(document) {
    named(this, "boxes", tr("Boxes"));
    setUniformItemSizes(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumHeight(70);
    connect(&document, &Document::changed, this, &BoxList::follow);
    connect(this, &QListWidget::itemSelectionChanged, this, [this] {
        if (!selectedItems().isEmpty())
            m_document.select(selectedItems().first()->data(Qt::UserRole).toString());
    });
}

void BoxList::follow() {
    const QSignalBlocker blocker(this);
    const Suggestions suggestions = m_document.suggestions();
    if (m_boxes != m_document.image().boxes || m_suggestions != suggestions) {
        m_boxes = m_document.image().boxes;
        m_suggestions = suggestions;
        clear();
        QHash<QString, QIcon> swatches;
        for (const LabelBox& box : m_boxes) {
            QIcon& colour = swatches[box.label];
            if (colour.isNull())
                colour = swatch(classColour(m_document.project().classes().indexOf(box.label)));
            const QString text = box.occluded ? tr("%1 · occluded").arg(box.label) : box.label;
            (new QListWidgetItem(colour, text, this))->setData(Qt::UserRole, box.id);
        }
        const QIcon sparkle = m_suggestions.empty() ? QIcon() : icon("suggest");
        for (const auto& [box, score] : m_suggestions) {
            auto* item = new QListWidgetItem(
                sparkle, tr("%1? %2%").arg(box.label, QString::number(qRound(score * 100))), this);
            item->setData(Qt::UserRole, box.id);
            item->setForeground(Theme::current().muted);
        }
    }
    clearSelection();
    for (int i = 0; i < count(); ++i)
        if (item(i)->data(Qt::UserRole) == m_document.selection())
            setCurrentRow(i, QItemSelectionModel::ClearAndSelect);
    viewport()->update();
}

void BoxList::paintEvent(QPaintEvent* event) {
    QListWidget::paintEvent(event);
    if (count() > 0 || !m_document.editable())
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::current().muted);
    painter.drawText(viewport()->rect(), Qt::TextWordWrap,
                     m_document.image().review.finished()
                         ? tr("This image has no objects.")
                         : tr("Press W and drag to draw a box, or Space if there are no objects."));
}

} // namespace fvrt
