#include "ui/annotate/history_dialog.h"

#include "ui/annotate/box_painter.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace fvrt {
namespace {

constexpr QSize previewSize(440, 400);

} // namespace

HistoryDialog::HistoryDialog(Document& document, QWidget* parent)
    : QDialog(parent), m_document(document),
      m_history(document.project().history(document.index())), m_revisions(m_history.all()),
      m_picture(ImageReader::read(document.project().imageFile(document.index()),
                                  document.image().size.scaled(previewSize, Qt::KeepAspectRatio))),
      m_table(table("revisions", {tr("Change"), tr("By"), tr("When")})),
      m_preview(named(label(), "revisionPreview", tr("Preview"))) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("History of %1").arg(nameOf(document.image().path)));
    std::ranges::reverse(m_revisions);
    for (const Revision* revision : m_revisions)
        addRow(m_table, {summaryOf(*revision), revision->author,
                         QLocale().toString(revision->time.toLocalTime(), QLocale::ShortFormat)});
    m_table->setMinimumWidth(460);
    m_preview->setFixedSize(previewSize);
    m_preview->setAlignment(Qt::AlignCenter);
    QPushButton* restore = button("restoreRevision", tr("Restore"), "primary");
    QPushButton* closing = button("closeHistory", tr("Close"));
    restore->setDefault(true);
    setLayout(column(
        {row({m_table, m_preview}),
         row({label(tr("Restoring is an edit like any other: nothing is lost by it."), "muted"),
              Stretch(), closing, restore})},
        14));

    connect(m_table, &QTreeWidget::currentItemChanged, this, &HistoryDialog::preview);
    connect(closing, &QPushButton::clicked, this, &QDialog::reject);
    connect(restore, &QPushButton::clicked, this, [this] {
        m_document.change(tr("Restore Revision"), chosenBoxes());
        accept();
    });
    m_table->setCurrentItem(m_table->topLevelItem(0));
}

QString HistoryDialog::summaryOf(const Revision& revision) const {
    if (revision.source == Revision::Source::RemovedFile)
        return tr("Label file removed");
    const auto put = std::ssize(revision.change.put);
    if (revision.source != Revision::Source::Edit)
        return revision.parents.isEmpty() ? tr("Read from the label file: %L1 boxes").arg(put)
                                          : tr("Changed by another program");
    if (!revision.batch.isEmpty())
        return tr("Classes changed for the project");
    QStringList parts;
    if (put > 0)
        parts.append(put == 1 ? tr("Drew or changed: %1").arg(revision.change.put[0].box.label)
                              : tr("Drew or changed %L1 boxes").arg(put));
    if (!revision.change.drop.isEmpty())
        parts.append(tr("Deleted: %L1").arg(revision.change.drop.size()));
    return parts.isEmpty() ? tr("No box changed") : parts.join(" · ");
}

LabelBoxes HistoryDialog::chosenBoxes() const {
    const Revision& revision = *m_revisions.at(std::max(m_table->currentIndex().row(), 0));
    return rescaled(m_history.boxesAt(revision.id), revision.size, m_document.image().size);
}

void HistoryDialog::preview() {
    QImage shown = m_picture.convertToFormat(QImage::Format_RGB32);
    QPainter painter(&shown);
    for (const LabelBox& label : rescaled(chosenBoxes(), m_document.image().size, shown.size()))
        paintBox(painter, QRectF(label.box.x1, label.box.y1, label.box.width(), label.box.height()),
                 {classColour(m_document.session().placeOf(label.label)), label.occluded});
    painter.end();
    m_preview->setPixmap(QPixmap::fromImage(shown));
}

} // namespace fvrt
