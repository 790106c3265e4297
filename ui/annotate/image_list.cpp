#include "ui/annotate/image_list.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QLineEdit>
#include <QListView>
#include <QScopedValueRollback>

namespace fvrt {

class ImageModel : public QAbstractListModel {
public:
    ImageModel(const Project& project, QObject* parent)
        : QAbstractListModel(parent), m_project(project) {
        for (int status = 0; status < statusCount; ++status)
            m_icons.append(statusIcon(static_cast<Status>(status)));
    }

    /// The listed images, in ascending order.
    const std::vector<int>& images() const { return m_images; }

    /// Returns whether the rows are others than before.
    bool setImages(std::vector<int> images) {
        if (images == m_images)
            return false;
        beginResetModel();
        m_images = std::move(images);
        endResetModel();
        return true;
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_images.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const ImageEntry& image = m_project.image(m_images[index.row()]);
        const bool sound = image.problems.empty();
        if (role == Qt::DisplayRole)
            return image.path.section('/', -1);
        if (role == Qt::DecorationRole)
            return m_icons[static_cast<int>(image.status())];
        if (role == Qt::ForegroundRole && !sound)
            return Theme::current().warning;
        const QString description = image.path + '\n' + Review::title(image.status()) +
                                    (sound ? QString() : '\n' + image.problems.front().message);
        if (role == Qt::ToolTipRole)
            return plainTip(description);
        return role == Qt::AccessibleTextRole ? description : QVariant();
    }

private:
    const Project& m_project;
    QList<QIcon> m_icons;
    std::vector<int> m_images;
};

ImageList::ImageList(Document& document)
    : m_document(document), m_model(new ImageModel(document.project(), this)),
      m_search(named(new QLineEdit, "imageSearch", tr("Find an image"))),
      m_filter(named(new QComboBox, "imageFilter", tr("Show"))),
      m_view(named(new QListView, "images", tr("Images"))), m_count(label({}, "muted")) {
    styled(this, "panel");
    setLayout(column({m_filter, m_search, m_view, m_count}, 10));
    m_search->setPlaceholderText(tr("Find by name"));
    m_search->setClearButtonEnabled(true);
    m_filter->setMaxVisibleItems(20);
    m_filter->addItem(tr("All images"), all);
    m_filter->addItem(tr("Waiting for my review"), waitingForMe);
    m_filter->addItem(tr("With suggestions"), suggested);
    m_filter->addItem(tr("With problems"), troubled);
    for (int i = 0; i < statusCount; ++i)
        m_filter->addItem(statusIcon(static_cast<Status>(i)), Review::title(static_cast<Status>(i)),
                          i);
    m_view->setModel(m_model);
    m_view->setUniformItemSizes(true);
    m_view->setTextElideMode(Qt::ElideMiddle);
    m_view->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    connect(m_filter, &QComboBox::currentIndexChanged, this, &ImageList::refilter);
    connect(m_filter, &QComboBox::activated, this, &ImageList::openListed);
    connect(m_search, &QLineEdit::textChanged, this, &ImageList::refilter);
    connect(m_search, &QLineEdit::returnPressed, this, &ImageList::openListed);
    connect(&document.session(), &Session::contentChanged, this, &ImageList::refilter);
    connect(&document.session(), &Session::personChanged, this, &ImageList::refilter);
    connect(&document, &Document::opened, this, &ImageList::followDocument);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& chosen) {
                if (!m_following && !chosen.isEmpty())
                    m_document.open(m_model->images()[chosen.first().top()]);
            });
    refilter();
}

int ImageList::filter() const {
    return m_filter->currentData().toInt();
}

void ImageList::setFilter(int filter) {
    m_search->clear();
    m_filter->setCurrentIndex(m_filter->findData(filter));
}

bool ImageList::passes(const ImageEntry& image, int filter, const Person& person) const {
    switch (filter) {
    case all:
        return true;
    case waitingForMe:
        return image.status() == Status::Conflict ||
               (image.status() == Status::Submitted &&
                image.review.objection(VerdictKind::Accept, person).isEmpty()) ||
               (image.status() == Status::Accepted &&
                image.review.objection(VerdictKind::Approve, person).isEmpty());
    case suggested:
        return std::ranges::any_of(image.suggestions, [&](const Suggestion& suggestion) {
            return suggestion.score >= m_document.threshold();
        });
    case troubled:
        return !image.problems.empty();
    default:
        return image.indexed && image.status() == static_cast<Status>(filter);
    }
}

void ImageList::refilter() {
    const Project& project = m_document.project();
    const Person person = m_document.session().person();
    const QString sought = m_search->text().trimmed();
    const int chosen = filter();
    std::vector<int> listed;
    for (int index = 0; index < project.imageCount(); ++index)
        if (passes(project.image(index), chosen, person) &&
            project.image(index).path.contains(sought, Qt::CaseInsensitive))
            listed.push_back(index);

    const bool reading = project.indexedCount() < project.imageCount();
    m_count->setText((reading ? tr("Reading %L1 of %L2") : tr("%L1 of %L2 shown"))
                         .arg(reading ? project.indexedCount() : std::ssize(listed))
                         .arg(project.imageCount()));
    if (m_model->setImages(std::move(listed)))
        followDocument();
    m_view->viewport()->update();
}

void ImageList::followDocument() {
    const QScopedValueRollback following(m_following, true);
    const std::vector<int>& images = m_model->images();
    const auto found = std::ranges::lower_bound(images, m_document.index());
    if (found != images.end() && *found == m_document.index())
        m_view->setCurrentIndex(m_model->index(static_cast<int>(found - images.begin())));
    else
        m_view->clearSelection();
}

int ImageList::neighbour(int direction) const {
    const std::vector<int>& images = m_model->images();
    if (direction > 0) {
        const auto after = std::ranges::upper_bound(images, m_document.index());
        return after == images.end() ? -1 : *after;
    }
    const auto own = std::ranges::lower_bound(images, m_document.index());
    return own == images.begin() ? -1 : *(own - 1);
}

void ImageList::openListed() {
    refilter();
    const std::vector<int>& images = m_model->images();
    const auto found = std::ranges::lower_bound(images, m_document.index());
    m_document.open(found != images.end() ? *found : images.empty() ? -1 : images.front());
}

} // namespace fvrt
