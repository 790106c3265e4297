#include "ui/review/review_panel.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QListWidget>
#include <QPlainTextEdit>

namespace fvrt {

ReviewPanel::ReviewPanel(Document& document, EditorActions& actions)
    : m_document(document), m_trail(named(new QListWidget, "trail", tr("Review trail"))),
      m_hint(paragraph()), m_comment(named(new QPlainTextEdit, "comment", tr("Comment"))) {
    const auto verdictButton = [&](const char* id, const QString& text, QKeyCombination key,
                                   VerdictKind kind, const char* look) {
        QAction* action = actions.add(
            id, text, key, [this, kind] { return !isHidden() && m_document.allows(kind); },
            [this, kind] { decide(kind); });
        return button(action, text, look);
    };
    m_trail->setWordWrap(true);
    m_trail->setSelectionMode(QAbstractItemView::NoSelection);
    m_trail->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_trail->setMaximumHeight(170);
    m_comment->setPlaceholderText(tr("Comment, needed to return"));
    m_comment->setTabChangesFocus(true);
    m_comment->setFixedHeight(64);
    setLayout(column(
        {label(tr("Review"), "heading"), m_trail, m_hint, m_comment,
         row({verdictButton("return", tr("Return"), Qt::Key_R, VerdictKind::Return, ""),
              verdictButton("accept", tr("Accept"), Qt::Key_K, VerdictKind::Accept, "primary")}),
         verdictButton("approve", tr("Approve"), Qt::SHIFT | Qt::Key_K, VerdictKind::Approve,
                       "primary")}));
    connect(&document, &Document::changed, this, &ReviewPanel::follow);
    connect(&document, &Document::opened, m_comment, &QPlainTextEdit::clear);
}

void ReviewPanel::decide(VerdictKind kind) {
    const QString comment = m_comment->toPlainText().trimmed();
    if (kind == VerdictKind::Return && comment.isEmpty()) {
        m_hint->setText(tr("Say what should change, then return the image."));
        m_comment->setFocus();
    } else if (m_document.giveVerdict(kind, comment)) {
        m_comment->clear();
        Q_EMIT decided();
    }
}

void ReviewPanel::follow() {
    static const QList<Status> outcomes{Status::Submitted, Status::Accepted, Status::Accepted,
                                        Status::Returned, Status::Approved};
    const Review& review = m_document.image().review;
    m_trail->clear();
    for (const Verdict& verdict : review.verdicts()) {
        const QString when = QLocale().toString(verdict.time.toLocalTime(), QLocale::ShortFormat);
        const QString text = tr("%1 by %2\nRound %3, %4")
                                 .arg(Review::title(verdict.kind), verdict.person,
                                      QString::number(verdict.round), when);
        new QListWidgetItem(statusIcon(outcomes[static_cast<int>(verdict.kind)]),
                            verdict.comment.isEmpty() ? text : text + '\n' + verdict.comment,
                            m_trail);
    }
    m_trail->scrollToBottom();

    const bool accepted = review.status() == Status::Accepted;
    QString hint = review.objection(accepted ? VerdictKind::Approve : VerdictKind::Accept,
                                    m_document.session().person());
    if (hint.isEmpty() && accepted)
        hint = tr("Cross-checked, and ready for your inspection.");
    else if (hint.isEmpty())
        hint = review.corrected()
                   ? tr("Accepting records these boxes as a correction.")
                   : tr("Accept the boxes, correct them first, or return the image.");
    m_hint->setText(m_document.index() < 0 ? QString() : hint);
}

} // namespace fvrt
