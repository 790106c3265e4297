#pragma once

#include "ui/common/widgets.h"
#include "ui/editor/document.h"

namespace fvrt {

/// Says what needs attention on the open image: a conflict, a reviewer's comment or a bad file.
class ImageNotice : public Banner {
    Q_OBJECT
public:
    explicit ImageNotice(Document& document);

private:
    void follow();
    void presentConflict();
    void presentChangedClassList();

    Document& m_document;
};

} // namespace fvrt
