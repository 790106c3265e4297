#include "ui/annotate/image_list.h"

#include "ui/annotate/image_rows.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QTableView>

namespace fvrt {
namespace {

/// Keeps the choice, even of a name that has gone.
void offerNames(QComboBox* box, const QString& any, QStringList names) {
    const QString chosen = box->currentData().toString();
    if (!chosen.isEmpty() && !names.contains(chosen))
        names.append(chosen);
    bool same = box->count() == names.size() + 1;
    for (int i = 0; same && i < names.size(); ++i)
        same = box->itemText(i + 1) == names[i];
    if (same)
        return;
    box->clear();
    box->addItem(any, QString());
    for (const QString& name : std::as_const(names))
        box->addItem(name, name);
    box->setCurrentIndex(static_cast<int>(names.indexOf(chosen)) + 1);
}

} // namespace

ImageList::ImageList(Document& document)
    : m_document(document), m_model(new ImageModel(document.project(), this)),
      m_search(named(new QLineEdit, "imageSearch", tr("Find an image"))),
      m_filter(named(new QComboBox, "imageFilter", tr("Show"))),
      m_class(named(new QComboBox, "classFilter", tr("With this class"))),
      m_person(named(new QComboBox, "personFilter", tr("Worked on by"))),
      m_view(named(new QTableView, "images", tr("Images"))), m_count(label({}, "muted")) {
    styled(this, "panel");
    setLayout(column({m_filter, row({m_class, m_person}), m_search, m_view, m_count}, 10));
    setFocusProxy(m_search);
    m_search->setPlaceholderText(tr("Find by name"));
    m_search->setClearButtonEnabled(true);
    listKinds();
    listNames();
    // A table of one column, since a list lays out every row whenever they change.
    m_view->setModel(m_model);
    m_view->setItemDelegate(new ImageDelegate(document.project(), m_view->viewport()));
    m_view->setShowGrid(false);
    m_view->setTabKeyNavigation(false);
    m_view->setSelectionMode(QAbstractItemView::SingleSelection);
    m_view->horizontalHeader()->hide();
    m_view->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_view->verticalHeader()->hide();
    m_view->verticalHeader()->setDefaultSectionSize(ImageDelegate::rowHeight);

    for (QComboBox* box : {m_filter, m_class, m_person}) {
        box->setMaxVisibleItems(24);
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(box, &QComboBox::activated, this, &ImageList::openListed);
        connect(box, &QComboBox::activated, this, &ImageList::chosen);
    }
    connect(m_search, &QLineEdit::textChanged, this, &ImageList::refilter);
    connect(m_search, &QLineEdit::returnPressed, this, &ImageList::openListed);
    connect(m_search, &QLineEdit::returnPressed, this, &ImageList::chosen);
    connect(m_view, &QTableView::clicked, this, &ImageList::chosen);
    connect(&document.session(), &Session::contentChanged, this, &ImageList::listNames);
    connect(&document.session(), &Session::contentChanged, this, &ImageList::refilter);
    connect(&document.session(), &Session::personChanged, this, &ImageList::refilter);
    connect(&document, &Document::opened, this, &ImageList::followDocument);
    connect(&document.project(), &Project::imageChanged, this, [this](int index) {
        for (const QString& name : m_document.project().image(index).people)
            if (!m_people.contains(name, Qt::CaseInsensitive))
                m_people.append(name);
    });
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& rows) {
                if (!m_following && !rows.isEmpty())
                    m_document.open(m_model->images()[rows.first().top()]);
            });
    refilter();
}

void ImageList::listKinds() {
    m_filter->addItem(tr("All images"), ImageFilter::all);
    m_filter->addItem(tr("Waiting for my review"), ImageFilter::waitingForMe);
    m_filter->addItem(tr("With suggestions"), ImageFilter::suggested);
    m_filter->addItem(tr("With problems"), ImageFilter::troubled);
    m_filter->addItem(tr("With hints"), ImageFilter::hinted);
    m_filter->addItem(tr("With occluded boxes"), ImageFilter::occluded);
    m_filter->addItem(tr("With difficult boxes"), ImageFilter::difficult);
    m_filter->addItem(tr("With boxes at the border"), ImageFilter::atBorder);
    m_filter->addItem(tr("With no objects"), ImageFilter::empty);
    m_filter->addItem(tr("Verified"), ImageFilter::verified);
    for (int i = 0; i < statusCount; ++i)
        m_filter->addItem(statusIcon(static_cast<Status>(i)), Review::title(static_cast<Status>(i)),
                          i);
}

void ImageList::listNames() {
    m_people.sort(Qt::CaseInsensitive);
    offerNames(m_class, tr("Any class"), m_document.project().classes());
    offerNames(m_person, tr("Anybody"), m_people);
}

int ImageList::filter() const {
    return m_filter->currentData().toInt();
}

void ImageList::setFilter(int filter) {
    m_class->setCurrentIndex(0);
    m_person->setCurrentIndex(0);
    m_filter->setCurrentIndex(m_filter->findData(filter));
    m_search->clear();
    refilter();
}

void ImageList::refilter() {
    const Project& project = m_document.project();
    std::vector<int> listed = ImageFilter{filter(),
                                          m_class->currentData().toString(),
                                          m_person->currentData().toString(),
                                          m_search->text().trimmed(),
                                          m_document.session().person(),
                                          m_document.threshold()}
                                  .imagesOf(project);
    const int indexed = project.overview().indexed;
    const bool reading = indexed < project.imageCount();
    m_count->setText((reading ? tr("Reading %L1 of %L2") : tr("%L1 of %L2 shown"))
                         .arg(reading ? indexed : std::ssize(listed))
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
