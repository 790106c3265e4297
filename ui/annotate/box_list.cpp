#include "ui/annotate/box_list.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QPainter>
#include <QScopedValueRollback>

namespace fvrt {

class BoxModel : public QAbstractListModel {
public:
    BoxModel(Document& document, QObject* parent)
        : QAbstractListModel(parent), m_document(document), m_sparkle(icon("suggest")) {}

    /// A box is one without a score.
    const Suggestions& rows() const { return m_rows; }

    void follow() {
        Suggestions rows;
        for (const LabelBox& box : m_document.image().boxes)
            rows.push_back({box, -1});
        std::ranges::move(m_document.suggestions(), std::back_inserter(rows));
        std::erase_if(rows, [&](const Suggestion& row) {
            return !m_document.shownClass().isEmpty() && row.label.label != m_document.shownClass();
        });
        const bool resets = rows.size() != m_rows.size();
        if (resets)
            beginResetModel();
        m_rows = std::move(rows);
        if (resets)
            endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
    }
    Qt::ItemFlags flags(const QModelIndex& index) const override {
        return QAbstractListModel::flags(index) | Qt::ItemIsUserCheckable;
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const auto& [box, score] = m_rows[index.row()];
        if (role == Qt::DisplayRole)
            return score < 0 ? textOf(box)
                             : BoxList::tr("%1? %2%").arg(box.label,
                                                          QString::number(qRound(score * 100)));
        if (role == Qt::CheckStateRole)
            return m_document.isShown(box) ? Qt::Checked : Qt::Unchecked;
        if (role == Qt::DecorationRole)
            return score < 0 ? swatch(classColour(m_document.session().placeOf(box.label)))
                             : m_sparkle;
        return role == Qt::ForegroundRole && score >= 0 ? Theme::current().muted : QVariant();
    }

    bool setData(const QModelIndex& index, const QVariant& value, int role) override {
        if (role == Qt::CheckStateRole)
            m_document.setHidden({m_rows[index.row()].label.id}, value != Qt::Checked);
        return role == Qt::CheckStateRole;
    }

private:
    QString textOf(const LabelBox& box) const {
        QStringList parts{box.label};
        if (box.occluded)
            parts.append(BoxList::tr("occluded"));
        if (box.difficult)
            parts.append(BoxList::tr("difficult"));
        if (cutByBorder(box.box, m_document.image().size))
            parts.append(BoxList::tr("at the border"));
        return parts.join(" · ");
    }

    Document& m_document;
    QIcon m_sparkle;
    Suggestions m_rows;
};

BoxList::BoxList(Document& document) : m_document(document), m_model(new BoxModel(document, this)) {
    named(this, "boxes", tr("Boxes"));
    setModel(m_model);
    setUniformItemSizes(true);
    setSelectionMode(ExtendedSelection);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumHeight(70);
    connect(&document, &Document::changed, this, &BoxList::follow);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (m_following)
            return;
        const QScopedValueRollback following(m_following, true);
        QStringList ids;
        for (const QModelIndex& index : selectedIndexes())
            ids.append(m_model->rows()[index.row()].label.id);
        m_document.select(ids);
    });
}

void BoxList::follow() {
    if (m_following)
        return;
    const QScopedValueRollback following(m_following, true);
    m_model->follow();
    const QStringList& ids = m_document.selection();
    const QSet<QString> selected(ids.begin(), ids.end());
    QItemSelection rows;
    for (int row = 0; row < m_model->rowCount({}); ++row) {
        const QString& id = m_model->rows()[row].label.id;
        if (!selected.contains(id))
            continue;
        const bool adjoins = !rows.isEmpty() && rows.last().bottom() == row - 1;
        rows.select(adjoins ? QModelIndex(rows.takeLast().topLeft()) : m_model->index(row),
                    m_model->index(row));
        if (id == ids.last())
            selectionModel()->setCurrentIndex(m_model->index(row), QItemSelectionModel::NoUpdate);
    }
    selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect);
    viewport()->update();
}

QWidget* BoxList::makeClassFilter() {
    auto* filter = named(new QComboBox, "boxFilter", tr("Show one class"));
    filter->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    filter->setFocusPolicy(Qt::TabFocus);
    connect(filter, &QComboBox::activated, this,
            [this, filter] { m_document.showOnly(filter->currentData().toString()); });
    connect(&m_document, &Document::changed, filter, [this, filter] {
        QStringList names{m_document.shownClass()};
        for (const LabelBox& box : m_document.image().boxes)
            names.append(box.label);
        names.removeDuplicates();
        names.removeAll(QString());
        names.sort();
        filter->clear();
        filter->addItem(tr("Boxes of all classes"), QString());
        for (const QString& name : std::as_const(names))
            filter->addItem(name, name);
        filter->setCurrentIndex(static_cast<int>(names.indexOf(m_document.shownClass())) + 1);
    });
    return filter;
}

void BoxList::paintEvent(QPaintEvent* event) {
    QListView::paintEvent(event);
    if (!m_document.image().boxes.empty() || !m_model->rows().empty() || !m_document.editable())
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::current().muted);
    painter.drawText(viewport()->rect(), Qt::TextWordWrap,
                     m_document.image().review.finished()
                         ? tr("This image has no objects.")
                         : tr("Press W and drag to draw a box, or X if there are no objects."));
}

} // namespace fvrt
