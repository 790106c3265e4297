#include "ui/shell/main_window.h"

#include "dataset/demo/demo.h"
#include "ui/annotate/guideline.h"
#include "ui/common/keys.h"
#include "ui/common/task.h"
#include "ui/common/theme.h"
#include "ui/shell/command_dialog.h"
#include "ui/shell/welcome_page.h"

#include <QCloseEvent>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QStandardPaths>
#include <QStatusBar>

namespace fvrt {
namespace {

QStringList recentFolders() {
    QStringList folders = QSettings().value("recent").toStringList();
    folders.removeIf([](const QString& folder) { return !QFileInfo(folder).isDir(); });
    return folders;
}

void rememberFolder(const QString& folder) {
    QStringList folders = QStringList{folder} + QSettings().value("recent").toStringList();
    folders.removeDuplicates();
    QSettings().setValue("recent", folders.mid(0, 7));
}

} // namespace

MainWindow::MainWindow(const QString& path, const Opening& opening)
    : m_failure(new Banner("failure")), m_layout(column({m_failure})), m_position(label()),
      m_readout(label()) {
    Theme::apply(QSettings().value("dark", true).toBool(), this);
    m_layout->setSpacing(0);
    setCentralWidget(wrapped(m_layout));
    m_position->setMinimumWidth(1);
    statusBar()->setContentsMargins(8, 0, 10, 0);
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addWidget(m_position, 1);
    statusBar()->addPermanentWidget(m_readout);
    makeFileMenu();
    makeHelpMenu();
    if (!restoreGeometry(QSettings().value("geometry").toByteArray()))
        resize(1340, 760);
    if (path.isEmpty() || !open(path, opening)) {
        const QString failure = m_failure->text();
        showWelcome();
        showFailure(failure);
    }
}

MainWindow::~MainWindow() {
    QSettings().setValue("geometry", saveGeometry());
    delete std::exchange(m_page, nullptr);
}

QAction* MainWindow::add(QMenu* menu, const char* id, const QString& text, const QKeySequence& key,
                         const std::function<void()>& act) {
    return Keys::bind(menu->addAction(text, this, act), id, {key});
}

void MainWindow::makeFileMenu() {
    QMenu* file = m_fileMenu = menuBar()->addMenu(tr("&File"));
    m_openFolder = add(file, "openFolder", tr("Open Folder…"), Qt::CTRL | Qt::Key_U, [this] {
        const QString folder = QFileDialog::getExistingDirectory(
            this, tr("Open a folder of images"), recentFolders().value(0));
        if (!folder.isEmpty())
            open(folder);
    });
    add(file, "openImage", tr("Open Image…"), Qt::CTRL | Qt::Key_O, [this] {
        const QString image =
            QFileDialog::getOpenFileName(this, tr("Open an image"), recentFolders().value(0));
        if (!image.isEmpty())
            open(image);
    });
    QMenu* recent = file->addMenu(tr("Open Recent"));
    connect(file, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString& folder : recentFolders())
            recent->addAction(QString(folder).replace('&', "&&"), this,
                              [=, this] { open(folder); });
        recent->setEnabled(!recent->isEmpty());
    });
    m_demo = add(file, "demo", tr("Open the Demo"), {}, [this] { openDemo(); });
    m_afterProjectFiles = file->addSeparator();
    m_projectActions = {add(file, "reload", tr("Reload Folder"), Qt::Key_F5, [this] { reopen(); }),
                        add(file, "close", tr("Close Project"), Qt::CTRL | Qt::Key_W, [this] {
                            if (finishSaving())
                                showWelcome();
                        })};
    file->addSeparator();
    QAction* dark = add(file, "dark", tr("Dark Theme"), {}, [this] {
        QSettings().setValue("dark", !Theme::current().dark);
        Theme::apply(!Theme::current().dark, this);
        m_guideline->setIcon(icon("guideline"));
        reopen();
    });
    dark->setCheckable(true);
    dark->setChecked(Theme::current().dark);
    add(file, "resetAll", tr("Reset All Settings…"), {}, [this] { resetSettings(); });
    add(file, "quit", tr("Quit"), Qt::CTRL | Qt::Key_Q, [this] { close(); });
}

void MainWindow::makeHelpMenu() {
    QMenu* help = menuBar()->addMenu(tr("&Help"));
    m_helpMenu = help->menuAction();
    m_guideline = add(help, "guideline", tr("Guideline"), Qt::Key_F1, [this] { showGuideline(); });
    m_guideline->setIcon(icon("guideline"));
    add(help, "tutorial", tr("Tutorial"), {}, [this] {
        QMessageBox::information(this, tr("Tutorial"),
                                 tr("With the keys as they come:\n\n1. Open a folder of images "
                                    "with Ctrl+U.\n2. Press W, drag a box, and type its class.\n"
                                    "3. Press O if something hides a part of the object.\n4. Press "
                                    "D for the next image, and A for the one before.\n\n"
                                    "Every edit is saved at once, and Ctrl+Z takes it back. Ctrl+K "
                                    "finds any other command by its name."));
    });
    add(help, "commands", tr("Commands and Keys…"), Qt::CTRL | Qt::Key_K,
        [this] { (new CommandDialog(this))->open(); });
    add(help, "about", tr("About"), {}, [this] {
        QMessageBox::about(this, tr("About FVRT Workbench"),
                           tr("FVRT Workbench %1\n\nFree software under the GNU General Public "
                              "License, version 3 or later, with no warranty. Built with Qt, "
                              "QCustomPlot and libtorch.")
                               .arg(QCoreApplication::applicationVersion()));
    });
}

void MainWindow::resetSettings() {
    if (QMessageBox::question(this, tr("Reset all settings"),
                              tr("Forget your keys, modes, colours, layout and recent folders? "
                                 "Projects and their labels stay as they are.")) !=
            QMessageBox::Yes ||
        !finishSaving())
        return;
    showWelcome();
    const QVariant person = QSettings().value("person");
    QSettings().clear();
    if (person.isValid())
        QSettings().setValue("person", person);
    Keys::restoreDefaults(this);
    showWelcome();
}

void MainWindow::setPage(QWidget* page) {
    // The welcome page may be in the middle of the click that replaces it. A project closes at
    // once.
    QWidget* old = std::exchange(m_page, page);
    if (qobject_cast<WelcomePage*>(old) != nullptr) {
        old->hide();
        old->deleteLater();
    } else {
        delete old;
    }
    m_layout->addWidget(page, 1);
    m_failure->present({});
    m_readout->clear();
    for (QAction* action : std::as_const(m_projectActions))
        action->setEnabled(projectView() != nullptr);
    page->show();
    page->setFocus();
    showTitle();
}

void MainWindow::showWelcome() {
    auto* page = new WelcomePage(m_openFolder, m_demo, recentFolders());
    connect(page, &WelcomePage::recentChosen, this,
            [this](const QString& folder) { open(folder); });
    setPage(page);
}

bool MainWindow::finishSaving() const {
    return projectView() == nullptr || projectView()->finishSaving();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(finishSaving());
}

bool MainWindow::open(const QString& path, const Opening& opening) {
    try {
        if (!finishSaving())
            return false;
        auto* view = new ProjectView(path, opening, m_guideline);
        m_opening = opening;
        m_fileMenu->insertActions(m_afterProjectFiles, view->makeFileActions());
        connect(&view->session(), &Session::reopeningRequested, this, &MainWindow::reopen,
                Qt::QueuedConnection);
        for (QMenu* menu : view->makeMenus())
            menuBar()->insertMenu(m_helpMenu, menu);
        connect(&view->session(), &Session::failed, this, &MainWindow::showFailure);
        connect(&view->document(), &Document::opened, this, &MainWindow::showTitle);
        connect(view, &ProjectView::readoutChanged, m_readout, &QLabel::setText);
        rememberFolder(view->session().project().root());
        setPage(view);
        return true;
    } catch (const std::exception& error) {
        showFailure(messageOf(error));
        return false;
    }
}

void MainWindow::reopen(const QString& path) {
    if (!finishSaving())
        return;
    const QString root =
        projectView() != nullptr ? projectView()->session().project().root() : QString();
    Opening again = m_opening;
    if (!root.isEmpty()) // it may have been changed since
        again.saveFolder = projectView()->session().project().overview().settings.saveFolder;
    showWelcome();
    if (!root.isEmpty())
        open(path.isEmpty() ? root : path, again);
}

void MainWindow::openDemo() {
    const QString folder =
        QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/fvrt/demo";
    try {
        bool made = false;
        runWithProgress(this, tr("Drawing the demo's images…"),
                        [&](const Progress& progress) { made = Demo::create(folder, progress); });
        if (made)
            open(folder);
    } catch (const std::exception& error) {
        showFailure(messageOf(error));
    }
}

void MainWindow::showGuideline() {
    auto* guideline = findChild<Guideline*>();
    if (guideline == nullptr)
        guideline = new Guideline(this);
    guideline->show();
    guideline->raise();
}

void MainWindow::showFailure(const QString& message) {
    m_failure->present(message, {{tr("Dismiss"), [this] { m_failure->present({}); }}});
}

void MainWindow::showTitle() {
    ProjectView* view = projectView();
    m_position->clear();
    setWindowTitle(view == nullptr
                       ? tr("FVRT Workbench")
                       : tr("%1 – FVRT Workbench").arg(view->session().project().name()));
    if (view == nullptr || view->document().index() < 0)
        return;
    const ImageEntry& image = view->document().image();
    const QString place = QString("[%L1 / %L2]")
                              .arg(view->document().index() + 1)
                              .arg(view->session().project().imageCount());
    QString text = place + "   " + image.path;
    if (image.size.isValid())
        text += QString("   %1 × %2").arg(image.size.width()).arg(image.size.height());
    m_position->setText(text);
    setWindowTitle(image.path + ' ' + place + " – " + windowTitle());
}

} // namespace fvrt
