#include "ui/shell/main_window.h"

#include "dataset/demo/demo.h"
#include "ui/annotate/guideline.h"
#include "ui/common/task.h"
#include "ui/common/theme.h"
#include "ui/shell/welcome_page.h"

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

MainWindow::MainWindow()
    : m_failure(new Banner("failure")), m_layout(column({m_failure})), m_position(label()),
      m_readout(label()) {
    Theme::apply(QSettings().value("dark", true).toBool());
    m_layout->setSpacing(0);
    setCentralWidget(wrapped(m_layout));
    m_position->setMinimumWidth(1);
    statusBar()->setContentsMargins(8, 0, 10, 0);
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addWidget(m_position, 1);
    statusBar()->addPermanentWidget(m_readout);
    makeMenus();
    if (!restoreGeometry(QSettings().value("geometry").toByteArray()))
        resize(1340, 760);
    showWelcome();
}

MainWindow::~MainWindow() {
    QSettings().setValue("geometry", saveGeometry());
    delete std::exchange(m_page, nullptr);
}

void MainWindow::makeMenus() {
    QMenu* file = menuBar()->addMenu(tr("&File"));
    m_openFolder = file->addAction(tr("Open Folder…"), Qt::CTRL | Qt::Key_U, this, [this] {
        const QString folder = QFileDialog::getExistingDirectory(
            this, tr("Open a folder of images"), recentFolders().value(0));
        if (!folder.isEmpty())
            open(folder);
    });
    m_openFolder->setObjectName("openFolder");
    file->addAction(tr("Open Image…"), Qt::CTRL | Qt::Key_O, this, [this] {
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
    m_demo = file->addAction(tr("Open the Demo"), this, &MainWindow::openDemo);
    m_demo->setObjectName("demo");
    file->addSeparator();
    m_projectActions = {
        file->addAction(tr("Reload Folder"), Qt::Key_F5, this, &MainWindow::reopen),
        file->addAction(tr("Close Project"), Qt::CTRL | Qt::Key_W, this, &MainWindow::showWelcome)};
    file->addSeparator();
    QAction* dark = file->addAction(tr("Dark Theme"), this, [this](bool on) {
        QSettings().setValue("dark", on);
        Theme::apply(on);
        m_guideline->setIcon(icon("guideline"));
        reopen();
    });
    dark->setCheckable(true);
    dark->setChecked(Theme::current().dark);
    file->addAction(tr("Quit"), Qt::CTRL | Qt::Key_Q, this, &QWidget::close);

    QMenu* help = menuBar()->addMenu(tr("&Help"));
    m_helpMenu = help->menuAction();
    m_guideline = help->addAction(icon("guideline"), tr("Guideline"), Qt::Key_F1, this,
                                  &MainWindow::showGuideline);
    m_guideline->setObjectName("guideline");
    help->addAction(tr("About"), this, [this] {
        QMessageBox::about(this, tr("About FVRT Workbench"),
                           tr("FVRT Workbench %1\n\nFree software under the GNU General Public "
                              "License, version 3 or later, with no warranty. Built with Qt, "
                              "QCustomPlot and libtorch.")
                               .arg(QCoreApplication::applicationVersion()));
    });
    // LabelImg's users press this by habit.
    addAction(tr("Save"), QKeySequence::Save, this, [this] {
        if (projectView() != nullptr && !projectView()->document().image().unsaved)
            statusBar()->showMessage(tr("Every edit is saved as you make it."), 2500);
    });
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
    connect(page, &WelcomePage::recentChosen, this, &MainWindow::open);
    setPage(page);
}

bool MainWindow::open(const QString& path) {
    try {
        if (projectView() != nullptr)
            projectView()->document().leave();
        auto* view = new ProjectView(path, m_guideline);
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

void MainWindow::reopen() {
    const QString root =
        projectView() != nullptr ? projectView()->session().project().root() : QString();
    showWelcome();
    if (!root.isEmpty())
        open(root);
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
    QString text = QString("[%L1 / %L2]   ")
                       .arg(view->document().index() + 1)
                       .arg(view->session().project().imageCount()) +
                   image.path;
    if (image.size.isValid())
        text += QString("   %1 × %2").arg(image.size.width()).arg(image.size.height());
    m_position->setText(text);
}

} // namespace fvrt
