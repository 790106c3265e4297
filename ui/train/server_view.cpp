#include "ui/train/server_view.h"

#include "dataset/error.h"
#include "dataset/jobs/server.h"
#include "ui/common/widgets.h"

#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QSettings>
#include <QSpinBox>

namespace fvrt {
namespace {

constexpr const char* serverSetting = "train/server";

} // namespace

ServerView::ServerView()
    : m_server(named(new QLineEdit(QSettings().value(serverSetting).toString()), "server",
                     tr("Server"))),
      m_gpus(named(new QSpinBox, "serverGpus", tr("GPUs"))),
      m_whole(column({row({label(tr("Server"), "muted"), m_server, label(tr("GPUs"), "muted"),
                           m_gpus, Stretch()}),
                      Stretch()})) {
    m_server->setPlaceholderText(tr("name@host"));
    m_server->setMinimumWidth(fontMetrics().averageCharWidth() * 36);
    m_server->setValidator(
        new QRegularExpressionValidator(QRegularExpression(R"((\w[\w.@-]*)?)"), this));
    m_whole->setContentsMargins(0, 14, 0, 0);
    setLayout(m_whole);
    connect(m_server, &QLineEdit::textEdited, this, [this](const QString& text) {
        QSettings().setValue(serverSetting, text);
        showCommands();
    });
    connect(m_gpus, &QSpinBox::valueChanged, this, &ServerView::showCommands);
}

void ServerView::setRun(const QString& runFolder, int batch) {
    m_folder = runFolder;
    m_gpus->setRange(1, std::clamp(batch, 1, 64));
    showCommands();
}

void ServerView::showEvent(QShowEvent* /*event*/) {
    showCommands();
}

void ServerView::showCommands() {
    if (!isVisible())
        return;
    QVBoxLayout* steps = column({});
    try {
        const QString server =
            m_server->text().isEmpty() ? m_server->placeholderText() : m_server->text();
        for (const ServerCommands::Step& step :
             ServerCommands::forRun(m_folder, server, m_gpus->value())) {
            QLabel* commands =
                named(paragraph(step.commands, "code"), "serverCommands", step.purpose);
            commands->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
            commands->setTextInteractionFlags(Qt::TextSelectableByMouse);
            commands->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
            QPushButton* copy = button("copyCommands", tr("Copy"));
            connect(copy, &QPushButton::clicked, this,
                    [step] { QGuiApplication::clipboard()->setText(step.commands); });
            QHBoxLayout* line = row({commands, copy});
            line->setStretch(0, 1);
            steps->addSpacing(8);
            steps->addWidget(paragraph(step.purpose, ""));
            steps->addLayout(line);
        }
    } catch (const std::exception& error) {
        steps->addWidget(paragraph(messageOf(error)));
    }
    delete std::exchange(m_steps, wrapped(steps));
    m_whole->insertWidget(1, m_steps);
}

} // namespace fvrt
