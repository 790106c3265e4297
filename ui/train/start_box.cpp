#include "ui/train/start_box.h"

#include <QAbstractItemView>
#include <QFileDialog>

namespace fvrt {

StartBox::StartBox() {
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setToolTip(tr("Published weights or an earlier run; classes carry over by name"));
    connect(this, &QComboBox::activated, this, &StartBox::choose);
}

void StartBox::setModel(const ModelSpec& model) {
    if (std::exchange(m_model, model).name != model.name)
        fill();
}

void StartBox::forgetChoice() {
    m_chosen.clear();
    setCurrentIndex(0);
}

void StartBox::setRuns(const QStringList& folders) {
    m_runs = folders;
    fill();
}

void StartBox::fill() {
    clear();
    for (const Published& weights : publishedWeights())
        if (weights.model == m_model.name)
            addItem(weights.academic ? tr("Pretrained, academic use") : tr("Pretrained"),
                    QString::fromStdString(weights.repository));
    if (!m_model.frozen())
        addItem(tr("Scratch"), "scratch");
    for (const QString& folder : m_runs + QStringList{m_folder})
        if (!folder.isEmpty())
            addItem(QFileInfo(folder).fileName(), folder);
    addItem(tr("Another folder…"));
    setCurrentIndex(m_chosen.isEmpty() ? 0 : std::max(0, findData(m_chosen)));
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + 2 * fontMetrics().height());
}

void StartBox::choose() {
    if (!from().isEmpty()) {
        m_chosen = from();
    } else {
        const QString folder =
            QFileDialog::getExistingDirectory(this, tr("A run, or a folder of published weights"));
        if (!folder.isEmpty())
            m_chosen = m_folder = folder;
        fill();
    }
    Q_EMIT changed();
}

} // namespace fvrt
