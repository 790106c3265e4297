#pragma once

#include "ui/common/widgets.h"
#include "ui/editor/document.h"

namespace fvrt {

/// What concerns the whole project: label files that are not saved yet, many that were changed by
/// another program, and the outcome of the last command.
class ProjectNotice : public QWidget {
    Q_OBJECT
public:
    explicit ProjectNotice(Document& document);

private:
    void follow();
    void inform(const QString& message, const QString& offer, const std::function<void()>& act);

    Document& m_document;
    Banner* m_unsaved;
    Banner* m_outside;
    Banner* m_outcome;
    QTimer m_expiry;
};

} // namespace fvrt
