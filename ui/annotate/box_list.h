#pragma once

#include "ui/editor/document.h"

#include <QListWidget>

namespace fvrt {

/// The open image's boxes, then its suggestions. Shares the document's selection.
class BoxList : public QListWidget {
    Q_OBJECT
public:
    explicit BoxList(Document& document);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void follow();

    Document& m_document;
    LabelBoxes m_boxes;
    Suggestions m_suggestions;
};

} // namespace fvrt
