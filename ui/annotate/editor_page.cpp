#include "ui/annotate/editor_page.h"

#include "ui/annotate/box_list.h"
#include "ui/annotate/image_notice.h"
#include "ui/common/theme.h"
#include "ui/review/review_panel.h"

#include <QComboBox>
#include <QSplitter>
#include <QToolBar>
#include <QToolButton>

namespace fvrt {

EditorPage::EditorPage(Document& document)
    : m_document(document), m_images(new ImageList(document)), m_canvas(new Canvas(document)),
      m_actions(new EditorActions(document, *m_canvas, *m_images, this)),
      m_suggestions(new SuggestionPanel(document, *m_actions)) {
    QVBoxLayout* middle = column({makeToolBar(), new ImageNotice(document), m_canvas});
    middle->setSpacing(0);
    middle->setStretch(2, 1);

    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(m_images);
    splitter->addWidget(wrapped(middle));
    splitter->addWidget(makeSidePanel());
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({220, 800, 270});
    setLayout(column({splitter}));
    setFocusProxy(m_canvas);
    setMode(Mode::Annotate);
}

QWidget* EditorPage::makeToolBar() {
    auto* bar = new QToolBar;
    bar->setIconSize({18, 18});
    m_actions->addTo(bar, {"previous", "next", "", "draw", "occluded", "relabel", "delete", "",
                           "undo", "redo", "", "fit", "", "verify"});
    for (const char* id : {"draw", "occluded", "verify"})
        qobject_cast<QToolButton*>(bar->widgetForAction((*m_actions)[id]))
            ->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return bar;
}

QWidget* EditorPage::makeAnnotatePanel() {
    auto* classes = named(new QComboBox, "defaultClass", tr("Class of new boxes"));
    classes->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    classes->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    const auto listClasses = [this, classes] {
        const QVariant chosen = classes->currentData();
        classes->clear();
        classes->addItem(tr("Ask each time"));
        for (const QString& name : m_document.project().classes())
            classes->addItem(swatch(classColour(classes->count() - 1)), name, name);
        classes->setCurrentIndex(std::max(0, classes->findData(chosen)));
    };
    listClasses();
    connect(&m_document.project(), &Project::classesChanged, classes, listClasses);
    connect(classes, &QComboBox::currentIndexChanged, this,
            [this, classes] { m_actions->setDefaultClass(classes->currentData().toString()); });

    QAction* submit = m_actions->add(
        "submit", tr("Submit for Review"), Qt::Key_S,
        [this] { return m_document.allows(VerdictKind::Submit); },
        [this] { m_document.giveVerdict(VerdictKind::Submit); });
    QVBoxLayout* layout = column({row({label(tr("New boxes"), "muted"), classes}), m_suggestions,
                                  button(submit, tr("Submit for review"), "primary")});
    layout->setSpacing(16);
    return wrapped(layout);
}

QWidget* EditorPage::makeSidePanel() {
    QLabel* statusMark = label();
    QLabel* status = named(label({}, "heading"), "status", tr("Status"));
    QLabel* details = paragraph();
    connect(&m_document, &Document::changed, this, [=, this] {
        const ImageEntry& image = m_document.image();
        const bool open = m_document.index() >= 0;
        statusMark->setPixmap(open ? statusIcon(image.status()).pixmap(18, 18) : QPixmap());
        status->setText(open ? Review::title(image.status()) : QString());
        QStringList parts{tr("Boxes: %L1").arg(image.boxes.size())};
        if (image.review.round() > 0)
            parts.append(tr("round %1").arg(image.review.round()));
        if (image.review.mark() == Mark::Verified)
            parts.append(tr("verified"));
        if (image.subset != Subset::None)
            parts.append(subsetName(image.subset));
        details->setText(open ? parts.join(" · ") : QString());
    });

    auto* boxes = new BoxList(m_document);
    connect(boxes, &QListWidget::itemDoubleClicked, m_canvas, &Canvas::activated);
    connect(boxes, &QListWidget::itemClicked, m_canvas, qOverload<>(&QWidget::setFocus));
    m_annotatePanel = makeAnnotatePanel();
    auto* review = new ReviewPanel(m_document, *m_actions);
    m_reviewPanel = review;
    connect(review, &ReviewPanel::decided, this, [this] {
        m_canvas->setFocus();
        if (m_mode == Mode::Review && m_images->filter() == ImageList::waitingForMe)
            m_images->openListed();
    });
    connect(&m_document.session(), &Session::personChanged, this, [this] {
        if (m_mode == Mode::Review)
            m_images->openListed();
    });

    QVBoxLayout* layout = column(
        {row({statusMark, status, Stretch()}), details, boxes, m_annotatePanel, m_reviewPanel}, 12);
    layout->setStretch(2, 1);
    return wrapped(layout, "panel");
}

void EditorPage::setMode(Mode mode) {
    const bool reviewing = mode == Mode::Review;
    m_annotatePanel->setVisible(!reviewing);
    m_reviewPanel->setVisible(reviewing);
    m_document.showSuggestions(!reviewing);
    if (m_document.project().imageCount() == 0)
        m_canvas->setEmptyText(tr("This folder holds no images. Copy some into it and press F5."));
    else if (reviewing)
        m_canvas->setEmptyText(tr("Nothing here is waiting for you.\nImages arrive when another "
                                  "person submits them. Choose who you are at the top right."));
    else
        m_canvas->setEmptyText(tr("No image matches the filter."));
    if (std::exchange(m_mode, mode) == mode)
        return;
    m_images->setFilter(std::exchange(m_otherFilter, m_images->filter()));
    if (reviewing)
        m_annotated = m_document.index();
    else if (m_annotated >= 0)
        m_document.open(m_annotated);
    m_images->openListed();
}

void EditorPage::showImage(int index) {
    m_images->setFilter(ImageList::all);
    m_document.open(index);
}

void EditorPage::showFiltered(int filter) {
    m_images->setFilter(filter);
    m_images->openListed();
}

} // namespace fvrt
