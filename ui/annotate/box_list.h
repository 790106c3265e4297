#pragma once

#include "ui/editor/document.h"

#include <QListView>

namespace fvrt {

class BoxModel;

/// The open image's boxes, then its suggestions. Shares the document's selection; a tick shows a
/// box.
class BoxList : public QListView {
    Q_OBJECT
public:
    explicit BoxList(Document& document);

    /// Narrows the list and the canvas to one of the image's classes.
    QWidget* makeClassFilter();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void follow();

    Document& m_document;
    BoxModel* m_model;
    bool m_following = false;
};

} // namespace fvrt
