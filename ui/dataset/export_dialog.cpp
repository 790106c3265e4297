#include "ui/dataset/export_dialog.h"

#include "ui/common/task.h"
#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QMessageBox>

namespace fvrt {

void ExportDialog::offer(Session& session, QWidget* parent) {
    indexWithProgress(parent, session.project());
    (new ExportDialog(session, parent))->open();
}

ExportDialog::ExportDialog(Session& session, QWidget* parent)
    : QDialog(parent), m_session(session),
      m_format(named(new QComboBox, "exportFormat", tr("Format"))),
      m_subset(named(new QComboBox, "exportSubset", tr("Images"))),
      m_withImages(named(new QCheckBox(tr("Copy the images too")), "exportImages",
                         tr("Copy the images too"))),
      m_path(named(new QLineEdit, "exportPath", tr("To"))),
      m_notes(named(paragraph({}, ""), "exportNotes", tr("Notes"))) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Export"));
    for (const Exporter::Kind& one : Exporter::kinds())
        m_format->addItem(one.title);
    m_subset->addItems({tr("All finished images"), tr("Training images"), tr("Validation images"),
                        tr("Test images")});
    m_withImages->setChecked(true);
    m_notes->setMinimumSize(520, 130);
    m_notes->setAlignment(Qt::AlignTop);
    QPushButton* browsing = button("browseExport", tr("Choose…"));
    QPushButton* cancel = button("cancelExport", tr("Cancel"));
    QPushButton* start = button("startExport", tr("Export"), "primary");
    start->setDefault(true);
    auto* form = new QFormLayout;
    form->addRow(tr("Format"), m_format);
    form->addRow(tr("Images"), m_subset);
    form->addRow(QString(), m_withImages);
    form->addRow(tr("To"), row({m_path, browsing}));
    setLayout(column({form, m_notes, row({Stretch(), cancel, start})}, 14));

    connect(m_format, &QComboBox::currentIndexChanged, this, &ExportDialog::suggestPath);
    connect(m_withImages, &QCheckBox::toggled, this, &ExportDialog::suggestPath);
    connect(m_subset, &QComboBox::currentIndexChanged, this, &ExportDialog::plan);
    connect(browsing, &QPushButton::clicked, this, &ExportDialog::browse);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(start, &QPushButton::clicked, this, &ExportDialog::write);
    suggestPath();
}

Exporter::Kind ExportDialog::kind() const {
    return Exporter::kinds()[m_format->currentIndex()];
}

bool ExportDialog::labelsOnly() const {
    return !kind().suffix.isEmpty() && !m_withImages->isChecked();
}

void ExportDialog::suggestPath() {
    m_withImages->setEnabled(!kind().suffix.isEmpty());
    if (kind().suffix.isEmpty())
        m_withImages->setChecked(true);
    const QString stem = m_session.project().root() + '-' + kind().key;
    const QString suffix = labelsOnly() ? kind().suffix : QString();
    QString path = stem + suffix;
    for (int number = 2; QFileInfo::exists(path); ++number)
        path = stem + '-' + QString::number(number) + suffix;
    m_path->setText(path);
    plan();
}

void ExportDialog::browse() {
    const QString path = QFileDialog::getSaveFileName(this, tr("Export to"), m_path->text(), {},
                                                      nullptr, QFileDialog::DontConfirmOverwrite);
    if (!path.isEmpty())
        m_path->setText(path);
    plan();
}

std::optional<Exporter> ExportDialog::plan() {
    try {
        const QString path = m_path->text();
        const bool lacksSuffix = labelsOnly() && !path.endsWith(kind().suffix, Qt::CaseInsensitive);
        Exporter exporter(m_session.project(), kind().key,
                          lacksSuffix ? path + kind().suffix : path,
                          static_cast<Subset>(m_subset->currentIndex()));
        const QString counts =
            tr("Images to export: %L1. Left out as unlabelled, unfinished or unreadable: %L2.")
                .arg(exporter.imageCount())
                .arg(exporter.leftOut());
        m_notes->setText((QStringList{counts} + exporter.notes()).join('\n'));
        return exporter;
    } catch (const std::exception& error) {
        m_notes->setText(messageOf(error));
        return std::nullopt;
    }
}

void ExportDialog::write() {
    const std::optional<Exporter> exporter = plan();
    if (!exporter ||
        (QFileInfo(exporter->path()).isFile() &&
         QMessageBox::question(this, tr("Export"), tr("That file exists. Replace it?")) !=
             QMessageBox::Yes))
        return;
    try {
        bool done = false;
        runWithProgress(this, tr("Exporting…"),
                        [&](const Progress& progress) { done = exporter->write(progress); });
        if (!done)
            return;
        Q_EMIT m_session.informed(
            tr("Images exported to %1: %2.")
                .arg(exporter->path(), QLocale().toString(exporter->imageCount())));
        accept();
    } catch (const std::exception& error) {
        m_notes->setText(messageOf(error));
    }
}

} // namespace fvrt
