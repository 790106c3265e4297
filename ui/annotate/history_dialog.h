#pragma once

#include "ui/editor/document.h"

#include <QDialog>
#include <QImage>

class QLabel;
class QTreeWidget;

namespace fvrt {

/// The open image's revisions, any of which can be restored. It deletes itself.
class HistoryDialog : public QDialog {
    Q_OBJECT
public:
    HistoryDialog(Document& document, QWidget* parent);

private:
    QString summaryOf(const Revision& revision) const;
    LabelBoxes chosenBoxes() const;
    void preview();

    Document& m_document;
    History m_history;
    std::vector<const Revision*> m_revisions; ///< the latest first
    QImage m_picture;
    QTreeWidget* m_table;
    QLabel* m_preview;
};

} // namespace fvrt
