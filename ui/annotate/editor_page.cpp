#include "ui/annotate/editor_page.h"

#include "ui/annotate/box_list.h"
#include "ui/annotate/class_chooser.h"
#include "ui/annotate/hint_panel.h"
#include "ui/annotate/image_notice.h"
#include "ui/common/theme.h"
#include "ui/dataset/classes_dialog.h"
#include "ui/review/review_panel.h"

#include <QCheckBox>
#include <QComboBox>
#include <QSettings>
#include <QSplitter>
#include <QToolBar>
#include <QToolButton>

namespace fvrt {

EditorPage::EditorPage(Document& document)
    : m_document(document), m_images(new ImageList(document)), m_canvas(new Canvas(document)),
      m_actions(new EditorActions(document, *m_canvas, this)),
      m_classes(new ClassChooser(document, *m_canvas, *m_actions)),
      m_suggestions(new SuggestionPanel(document, *m_actions)) {
    addActions();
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
    if (!splitter->restoreState(QSettings().value("panels").toByteArray()))
        splitter->setSizes({235, 785, 270});
    connect(splitter, &QSplitter::splitterMoved, this,
            [splitter] { QSettings().setValue("panels", splitter->saveState()); });
    m_actions->addSwitch("sidePanel", tr("Panel of Boxes"), Qt::CTRL | Qt::SHIFT | Qt::Key_L, true,
                         [splitter](bool on) { splitter->widget(2)->setHidden(!on); });
    connect(m_images, &ImageList::chosen, m_canvas, qOverload<>(&QWidget::setFocus));
    // Queued, so that the open image is painted first.
    connect(
        &document, &Document::opened, this,
        [this] {
            std::vector<int> neighbours{m_images->neighbour(1), m_images->neighbour(-1)};
            std::erase(neighbours, -1);
            m_canvas->prefetch(neighbours);
            for (const int index : neighbours)
                if (!m_document.project().image(index).indexed)
                    m_document.project().later([index](Bookkeeper& books) { books.load(index); });
        },
        Qt::QueuedConnection);
    setLayout(column({splitter}));
    setFocusProxy(m_canvas);
    setMode(Mode::Annotate);
}

void EditorPage::addActions() {
    addBoxActions(*m_actions, m_document, *m_canvas);
    addViewActions(*m_actions, m_document, *m_canvas);
    addImageActions(*m_actions, m_document, *m_images);
    addFileActions(*m_actions, m_document, *m_images);
    m_actions->add("classes", tr("Classes…"), Qt::CTRL | Qt::SHIFT | Qt::Key_C, {},
                   [this] { ClassesDialog::offer(m_document, m_classes->crops(), this); });
    for (const char* id : {"draw", "relabel", "occluded", "delete", "undo", "redo", "previous",
                           "next", "verify", "fit"})
        (*m_actions)[id]->setIcon(icon(id));
}

QWidget* EditorPage::makeToolBar() {
    auto* bar = new QToolBar;
    bar->setIconSize({18, 18});
    m_actions->addTo(bar, {"previous", "next", "", "draw", "occluded", "relabel", "delete", "",
                           "undo", "redo", "", "fit", "", "verify", "", "format"});
    for (const char* id : {"draw", "occluded", "verify"})
        qobject_cast<QToolButton*>(bar->widgetForAction((*m_actions)[id]))
            ->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return bar;
}

QWidget* EditorPage::makeAnnotatePanel() {
    QAction* submit = m_actions->add(
        "submit", tr("Submit for Review"), Qt::Key_S,
        [this] { return m_document.allows(VerdictKind::Submit); },
        [this] { m_document.giveVerdict(VerdictKind::Submit); });
    QVBoxLayout* layout =
        column({row({label(tr("New boxes"), "muted"), m_classes->defaultClassBox()}), m_suggestions,
                button(submit, tr("Submit for review"), "primary")});
    layout->setSpacing(16);
    return wrapped(layout);
}

QLayout* EditorPage::makeFlagRow() {
    QHBoxLayout* flags = row({});
    for (QAction* action : {(*m_actions)["occluded"], (*m_actions)["difficult"]}) {
        auto* tick = named(new QCheckBox(action->text()), qPrintable(action->objectName() + "Tick"),
                           action->text());
        tick->setFocusPolicy(Qt::TabFocus);
        tick->setEnabled(false);
        connect(tick, &QCheckBox::clicked, action, &QAction::trigger);
        connect(action, &QAction::changed, tick, [=] {
            tick->setEnabled(action->isEnabled());
            tick->setChecked(action->isChecked());
        });
        flags->addWidget(tick);
    }
    return flags;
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
    connect(boxes, &QListView::doubleClicked, m_canvas, &Canvas::activated);
    connect(boxes, &QListView::clicked, m_canvas, qOverload<>(&QWidget::setFocus));
    m_annotatePanel = makeAnnotatePanel();
    auto* review = new ReviewPanel(m_document, *m_actions);
    m_reviewPanel = review;
    connect(review, &ReviewPanel::decided, this, [this] {
        m_canvas->setFocus();
        if (m_mode == Mode::Review && m_images->filter() == ImageFilter::waitingForMe)
            m_images->openListed();
    });
    connect(&m_document.session(), &Session::personChanged, this, [this] {
        if (m_mode == Mode::Review)
            m_images->openListed();
    });

    QVBoxLayout* layout =
        column({row({statusMark, status, Stretch()}), details, boxes->makeClassFilter(), boxes,
                makeFlagRow(), new HintPanel(m_document, *m_canvas, *m_actions), m_annotatePanel,
                m_reviewPanel},
               12);
    layout->setStretch(3, 1);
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
    m_images->setFilter(ImageFilter::all);
    m_document.open(index);
}

void EditorPage::showFiltered(int filter) {
    m_images->setFilter(filter);
    m_images->openListed();
}

} // namespace fvrt
