#pragma once

#include "ui/annotate/editor_actions.h"

class QListWidget;
class QPlainTextEdit;

#include <QLabel>

namespace fvrt {

/// The open image's trail of verdicts, and the buttons that add to it.
class ReviewPanel : public QWidget {
    Q_OBJECT
public:
    ReviewPanel(Document& document, EditorActions& actions);

Q_SIGNALS:
    void decided();

private:
    void decide(VerdictKind kind);
    void follow();

    Document& m_document;
    QListWidget* m_trail;
    QLabel* m_hint;
    QPlainTextEdit* m_comment;
};

} // namespace fvrt
