#pragma once

#include "ui/annotate/image_list.h"
#include "ui/annotate/suggestion_panel.h"

namespace fvrt {

class ClassChooser;

/// The image list, the canvas and the side panels, which Annotate and Review share.
class EditorPage : public QWidget {
    Q_OBJECT
public:
    enum class Mode { Annotate, Review };

    explicit EditorPage(Document& document);

    /// Each mode remembers its own filter.
    void setMode(Mode mode);
    /// Opens image `index` in the unfiltered list.
    void showImage(int index);
    void showFiltered(int filter);

    Canvas& canvas() const { return *m_canvas; }
    EditorActions& editorActions() const { return *m_actions; }
    SuggestionPanel& suggestionPanel() const { return *m_suggestions; }

private:
    void addActions();
    QWidget* makeToolBar();
    QWidget* makeAnnotatePanel();
    QLayout* makeFlagRow();
    QWidget* makeSidePanel();

    Document& m_document;
    ImageList* m_images;
    Canvas* m_canvas;
    EditorActions* m_actions;
    ClassChooser* m_classes;
    SuggestionPanel* m_suggestions;
    QWidget* m_annotatePanel = nullptr;
    QWidget* m_reviewPanel = nullptr;
    Mode m_mode = Mode::Annotate;
    int m_otherFilter = ImageFilter::waitingForMe;
    int m_annotated = -1; ///< the image that Annotate showed last
};

} // namespace fvrt
