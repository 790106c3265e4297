#pragma once

#include "ui/annotate/editor_actions.h"

#include <QFrame>

namespace fvrt {

/// One of the open image's hints at a time, with its rule, its fix and its dismissal.
class HintPanel : public QFrame {
    Q_OBJECT
public:
    HintPanel(Document& document, Canvas& canvas, EditorActions& actions);

private:
    void addActions(EditorActions& actions);
    void showNext();
    void editLimits();

    Document& m_document;
    Canvas& m_canvas;
};

} // namespace fvrt
