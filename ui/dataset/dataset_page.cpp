#include "ui/dataset/dataset_page.h"

#include "ui/common/theme.h"

#include <QDesktopServices>
#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QUrl>

namespace fvrt {
namespace {

constexpr int barColumn = 1;
constexpr int mostProblemsListed = 2000;

/// Draws a count as a bar; the cell's user data is its share of the largest count.
class BarDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        QRectF bar = QRectF(option.rect).adjusted(4, 8, -64, -8);
        bar.setWidth(bar.width() * index.data(Qt::UserRole).toDouble());
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        painter->setBrush(Theme::current().accent);
        painter->drawRoundedRect(bar, 2, 2);
        painter->restore();
    }
};

} // namespace

DatasetPage::DatasetPage(Session& session, QAction* classes, QAction* importing, QAction* exporting)
    : m_session(session), m_images(new Tile(tr("Images"))),
      m_finished(new Tile(tr("Finished images"))), m_boxes(new Tile(tr("Boxes"))),
      m_occluded(new Tile(tr("Occluded boxes"))), m_split(new Tile(tr("Train / val / test"))),
      m_classes(table("classTable", {tr("Class"), tr("Boxes"), tr("Images"), tr("Small"),
                                     tr("Medium"), tr("Large"), tr("Occluded")})),
      m_statuses(table("statusTable", {tr("Status"), tr("Images")})),
      m_problems(table("problems", {tr("File"), tr("Problem")})),
      m_note(label(tr("Small boxes have an area under 32 × 32 pixels, large ones over 96 × 96."),
                   "muted")) {
    m_classes->setItemDelegateForColumn(barColumn, new BarDelegate(this));
    m_classes->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    m_classes->header()->setSectionResizeMode(barColumn, QHeaderView::Stretch);
    m_classes->sortByColumn(barColumn, Qt::DescendingOrder);
    m_classes->setSortingEnabled(true);
    m_problems->header()->setSectionResizeMode(0, QHeaderView::Interactive);
    m_problems->header()->setStretchLastSection(true);
    m_problems->setColumnWidth(0, 320);
    m_problems->setTextElideMode(Qt::ElideMiddle);
    m_problems->headerItem()->setTextAlignment(1, Qt::AlignLeft | Qt::AlignVCenter);

    QHBoxLayout* tables = row({card(tr("Classes"), m_classes), card(tr("Progress"), m_statuses)});
    tables->setStretch(0, 3);
    tables->setStretch(1, 1);
    QVBoxLayout* whole =
        column({row({m_images, m_finished, m_boxes, m_occluded, m_split}), tables,
                card(tr("Problems with files"), m_problems),
                row({m_note, Stretch(), button(classes, tr("Classes…")),
                     button(importing, tr("Import…")), button(exporting, tr("Export…"))})},
               16);
    whole->setStretch(1, 5);
    whole->setStretch(2, 2);
    setLayout(whole);

    connect(&session, &Session::contentChanged, this, &DatasetPage::follow);
    connect(m_statuses, &QTreeWidget::itemClicked, this, [this](QTreeWidgetItem* item) {
        Q_EMIT statusRequested(static_cast<Status>(m_statuses->indexOfTopLevelItem(item)));
    });
    connect(m_problems, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* item) {
        goTo({item->text(0), item->text(1)}, false);
    });
    connect(m_problems, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        goTo({item->text(0), item->text(1)}, true);
    });
}

void DatasetPage::goTo(const Problem& problem, bool orItsFolder) {
    const Project& project = m_session.project();
    for (int index = 0; index < project.imageCount(); ++index)
        if (std::ranges::count(project.image(index).problems, problem) > 0)
            return Q_EMIT imageRequested(index);
    if (orItsFolder)
        QDesktopServices::openUrl(
            QUrl::fromLocalFile(folderOf(project.root() + '/' + problem.file)));
}

void DatasetPage::showEvent(QShowEvent* /*event*/) {
    follow();
}

void DatasetPage::follow() {
    if (!isVisible())
        return;
    const Statistics statistics(m_session.project());
    const QLocale locale;
    m_images->setValue(locale.toString(m_session.project().imageCount()));
    m_finished->setValue(locale.toString(statistics.finished));
    m_boxes->setValue(locale.toString(statistics.boxes));
    m_occluded->setValue(locale.toString(statistics.occluded));
    m_split->setValue(QString("%L1 / %L2 / %L3")
                          .arg(statistics.count(Subset::Train))
                          .arg(statistics.count(Subset::Val))
                          .arg(statistics.count(Subset::Test)));

    m_statuses->clear();
    for (int i = 0; i < statusCount; ++i) {
        const auto status = static_cast<Status>(i);
        addRow(m_statuses, {Review::title(status), statistics.count(status)})
            ->setIcon(0, statusIcon(status));
    }
    listClasses(statistics);
    listProblems();
}

void DatasetPage::listClasses(const Statistics& statistics) {
    int most = 1;
    for (const ClassCounts& counts : statistics.classes)
        most = std::max(most, counts.boxes);
    m_classes->clear();
    for (const ClassCounts& counts : statistics.classes) {
        const QColor colour = classColour(m_session.placeOf(counts.name));
        QTreeWidgetItem* item =
            addRow(m_classes, {counts.name, counts.boxes, counts.images, counts.byScale[0],
                               counts.byScale[1], counts.byScale[2], counts.occluded});
        item->setIcon(0, swatch(colour));
        item->setData(barColumn, Qt::UserRole, 1.0 * counts.boxes / most);
    }
}

void DatasetPage::listProblems() {
    const std::vector<Problem> problems = m_session.project().problems();
    m_problems->clear();
    for (const Problem& problem : problems) {
        if (m_problems->topLevelItemCount() == mostProblemsListed) {
            addRow(m_problems, {QString(), tr("There are more; “fvrt check” lists them all.")});
            break;
        }
        addRow(m_problems, {problem.file, problem.message});
    }
    if (problems.empty())
        addRow(m_problems, {tr("None found")})->setDisabled(true);
}

} // namespace fvrt
