#include "ui/shell/welcome_page.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QDir>
#include <QListWidget>

namespace fvrt {

WelcomePage::WelcomePage(QAction* openFolder, QAction* demo, const QStringList& recentFolders) {
    const auto offer = [](const QString& title, const QString& text, QPushButton* act) {
        return wrapped(column({label(title, "heading"), paragraph(text), Stretch(), act}, 16),
                       "card");
    };
    QLabel* logo = label();
    logo->setPixmap(QIcon(":/logo.svg").pixmap(64, 64));
    QHBoxLayout* heading =
        row({logo,
             column({label(tr("FVRT Workbench"), "title"),
                     label(tr("Label fruit and vegetables, review the labels, train a detector."),
                           "muted")}),
             Stretch()});
    heading->setSpacing(18);
    QHBoxLayout* offers =
        row({offer(tr("Your images"),
                   tr("Any folder of images, with or without labels. Opening it changes nothing."),
                   button(openFolder, tr("Open a folder…"), "primary")),
             offer(tr("The demo"),
                   tr("Generated fruit, mostly labelled. Train a model on it in three minutes."),
                   button(demo, tr("Try the demo")))});
    offers->setSpacing(14);

    auto* recent = named(new QListWidget, "recent", tr("Recent projects"));
    recent->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    recent->setTextElideMode(Qt::ElideMiddle);
    recent->setFixedHeight(170);
    for (const QString& folder : recentFolders)
        new QListWidgetItem(icon("folder"), QDir::toNativeSeparators(folder), recent);
    if (recentFolders.isEmpty())
        (new QListWidgetItem(tr("The folders you open will be listed here."), recent))
            ->setFlags({});
    const auto choose = [=, this](const QListWidgetItem* item) {
        if (!recentFolders.isEmpty())
            Q_EMIT recentChosen(recentFolders[recent->row(item)]);
    };
    connect(recent, &QListWidget::itemClicked, this, choose);
    connect(recent, &QListWidget::itemActivated, this, choose);

    QVBoxLayout* content = column({heading, offers, card(tr("Recent projects"), recent)});
    content->setSpacing(14);
    content->insertSpacing(1, 14);
    QWidget* middle = wrapped(content);
    middle->setFixedWidth(660);
    setLayout(column({Stretch(), row({Stretch(), middle, Stretch()}), Stretch()}, 16));
}

} // namespace fvrt
