#include "ui/shell/project_view.h"

#include "ui/annotate/editor_page.h"
#include "ui/common/keys.h"
#include "ui/common/theme.h"
#include "ui/dataset/dataset_page.h"
#include "ui/review/people.h"
#include "ui/shell/project_notice.h"
#include "ui/train/train_page.h"

#include <QGuiApplication>
#include <QMenu>
#include <QSettings>
#include <QStackedWidget>
#include <QToolButton>

namespace fvrt {
namespace {

QString folderAt(const QString& path) {
    const QFileInfo info(path);
    if (!info.exists())
        throw Error(ProjectView::tr("%1 does not exist.").arg(path));
    return QDir(info.isDir() ? path : info.absolutePath()).canonicalPath();
}

/// The image at `path`, or the first one below it; -1 for the project's own folder.
int imageAt(const Project& project, const QString& path) {
    const QFileInfo info(path);
    const QString wanted = folderAt(path) + '/' + (info.isDir() ? QString() : info.fileName());
    for (int index = 0; index < project.imageCount() && wanted != project.root() + '/'; ++index)
        if (project.imageFile(index).startsWith(wanted))
            return index;
    return -1;
}

QToolButton* toolButton(QAction* action, const char* look) {
    auto* widget = styled(new QToolButton, look);
    widget->setDefaultAction(action);
    widget->setObjectName(action->objectName());
    widget->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    widget->setIconSize({18, 18});
    return widget;
}

} // namespace

ProjectView::ProjectView(const QString& path, const Opening& opening, QAction* guideline)
    : m_session(Layout::enclosingProject(folderAt(path)), opening), m_document(m_session),
      m_editor(new EditorPage(m_document)), m_pages(new QStackedWidget),
      m_workspaces(new QActionGroup(this)),
      m_activity(named(label({}, "muted"), "activity", tr("Training"))) {
    m_pages->addWidget(m_editor);
    QVBoxLayout* whole = column({makeTopBar(guideline), new ProjectNotice(m_document), m_pages});
    whole->setStretch(2, 1);
    whole->setSpacing(0);
    setLayout(whole);
    setFocusProxy(m_editor);

    connect(&m_editor->canvas(), &Canvas::readoutChanged, this, &ProjectView::readoutChanged);
    // Runs that are under way report in the top bar.
    QTimer::singleShot(300, this, [this] {
        if (!Runs::list(m_session.project()).isEmpty())
            trainPage();
    });
    // Coming back from another program is when its changes should show.
    connect(qApp, &QGuiApplication::applicationStateChanged, this,
            [this](Qt::ApplicationState state) {
                if (state == Qt::ApplicationActive)
                    m_session.sweepSoon();
            });

    // Noted while the window is open, so that a crash does not lose the place.
    m_position.setSingleShot(true);
    connect(&m_position, &QTimer::timeout, this, &ProjectView::notePosition);
    connect(&m_document, &Document::opened, this, [this] { m_position.start(1000); });

    const Project& project = m_session.project();
    int first = imageAt(project, path);
    if (first < 0) {
        const QString last = QSettings().value(m_session.settingsKey("position")).toString();
        const auto found = std::ranges::find(project.images(), last, &ImageEntry::path);
        first = found == project.images().end()
                    ? 0
                    : static_cast<int>(found - project.images().begin());
    }
    if (project.imageCount() > 0)
        m_document.open(first);
    showWorkspace(Workspace::Annotate);
}

ProjectView::~ProjectView() {
    finishSaving();
    notePosition();
    // The widgets refer to the session and the document, so they must go first.
    m_document.blockSignals(true);
    m_session.blockSignals(true);
    m_session.project().blockSignals(true);
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
}

QWidget* ProjectView::datasetPage() {
    if (m_dataset != nullptr)
        return m_dataset;
    const EditorActions& actions = m_editor->editorActions();
    m_dataset =
        new DatasetPage(m_session, actions["classes"], actions["importFile"], actions["export"]);
    m_pages->addWidget(m_dataset);
    connect(m_dataset, &DatasetPage::imageRequested, this, [this](int index) {
        showWorkspace(Workspace::Annotate);
        m_editor->showImage(index);
    });
    connect(m_dataset, &DatasetPage::statusRequested, this, [this](Status status) {
        showWorkspace(Workspace::Annotate);
        m_editor->showFiltered(static_cast<int>(status));
    });
    return m_dataset;
}

QWidget* ProjectView::trainPage() {
    if (m_train != nullptr)
        return m_train;
    m_train = new TrainPage(m_session);
    m_pages->addWidget(m_train);
    connect(m_train, &TrainPage::suggestionsRequested, this, [this](const QString& runFolder) {
        showWorkspace(Workspace::Annotate);
        m_editor->suggestionPanel().suggestForFolder(runFolder);
    });
    connect(m_train, &TrainPage::activityChanged, m_activity,
            [this] { m_activity->setText(m_train->activity()); });
    m_activity->setText(m_train->activity());
    return m_train;
}

void ProjectView::notePosition() {
    if (m_document.index() >= 0)
        QSettings().setValue(m_session.settingsKey("position"), m_document.image().path);
}

bool ProjectView::finishSaving() {
    bool saved = true;
    const QObject listening;
    connect(&m_session.project(), &Project::failed, &listening,
            [&](const QString&, bool whileSaving) { saved = saved && !whileSaving; });
    m_document.leave();
    m_session.project().settle();
    return saved;
}

QWidget* ProjectView::makeTopBar(QAction* guideline) {
    QHBoxLayout* bar = row({}, 6);
    bar->setSpacing(4);
    const QStringList ids{"annotate", "review", "dataset", "train"};
    const QStringList titles{tr("Annotate"), tr("Review"), tr("Dataset"), tr("Train")};
    for (int i = 0; i < ids.size(); ++i) {
        QAction* action = m_workspaces->addAction(icon(ids[i]), titles[i]);
        Keys::bind(action, ids[i], {Qt::CTRL | static_cast<Qt::Key>(Qt::Key_1 + i)})
            ->setCheckable(true);
        connect(action, &QAction::triggered, this,
                [this, i] { showWorkspace(static_cast<Workspace>(i)); });
        bar->addWidget(toolButton(action, "tab"));
    }
    QLabel* saving = named(label({}, "muted"), "saving", tr("Saving"));
    const auto showSaving = [this, saving] {
        saving->setText(m_session.project().saving() ? tr("Saving…") : QString());
    };
    saving->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Saving…")));
    connect(&m_document, &Document::changed, saving, showSaving);
    connect(&m_session.project(), &Project::worked, saving, showSaving);
    bar->addLayout(row({Stretch(), m_activity, Stretch(), saving, toolButton(guideline, ""),
                        label(tr("Working as"), "muted"), new PersonBox(m_session)}),
                   1);
    return wrapped(bar, "bar");
}

void ProjectView::showWorkspace(Workspace workspace) {
    m_document.leave();
    m_workspaces->actions().at(static_cast<int>(workspace))->setChecked(true);
    const bool editing = workspace == Workspace::Annotate || workspace == Workspace::Review;
    m_editor->editorActions().setActive(editing);
    if (editing) {
        m_pages->setCurrentWidget(m_editor);
        m_editor->setMode(workspace == Workspace::Review ? EditorPage::Mode::Review
                                                         : EditorPage::Mode::Annotate);
        m_editor->setFocus();
    } else {
        m_pages->setCurrentWidget(workspace == Workspace::Dataset ? datasetPage() : trainPage());
        Q_EMIT readoutChanged({});
    }
}

QList<QMenu*> ProjectView::makeMenus() {
    const auto menu = [this](const QString& title, const QStringList& ids) {
        auto* made = new QMenu(title, this);
        m_editor->editorActions().addTo(made, ids);
        return made;
    };
    QMenu* view =
        menu(tr("&View"), {"zoomIn", "zoomOut", "actualSize", "fit", "fitWidth", "fitSelection",
                           "keepView", "", "brighten", "darken", "resetBrightness", "", "hideBoxes",
                           "showBoxes", "tags", "loupe", "drawingColour", "sidePanel", ""});
    view->addActions(m_workspaces->actions());
    QMenu* review = menu(tr("&Review"), {"submit", "", "accept", "return", "approve", ""});
    Keys::bind(review->addAction(tr("People…"), this,
                                 [this] { (new PeopleDialog(m_session, this))->open(); }),
               "people");
    return {menu(tr("&Edit"), {"undo",      "redo",        "history",     "",
                               "draw",      "stopDrawing", "relabel",     "occluded",
                               "difficult", "duplicate",   "delete",      "",
                               "selectAll", "nextBox",     "previousBox", "cycle",
                               "",          "copy",        "paste",       "copyPrevious",
                               "",          "squares",     "singleClass", "advanced",
                               "",          "classes"}),
            menu(tr("&Image"),
                 {"previous",      "next",        "nextUnlabelled", "findImage", "",
                  "verify",        "noObjects",   "unfinished",     "",          "nextHint",
                  "fixHint",       "dismissHint", "hintLimits",     "",          "suggestImage",
                  "suggestFolder", "acceptOne",   "rejectOne",      "acceptAll", "rejectAll"}),
            review, view};
}

QList<QAction*> ProjectView::makeFileActions() {
    auto* holder = new QMenu(this);
    m_editor->editorActions().addTo(
        holder, {"", "openLabels", "save", "saveAs", "format", "saveFolder", "noSaveFolder", "",
                 "importFile", "importFolder", "export", "", "deleteImage", "restoreImage"});
    return holder->actions();
}

} // namespace fvrt
