#pragma once

#include "ui/annotate/editor_actions.h"
#include "ui/editor/suggester.h"

class QComboBox;

namespace fvrt {

/// Asks a trained model for boxes, and takes or leaves what it suggests.
class SuggestionPanel : public QWidget {
    Q_OBJECT
public:
    SuggestionPanel(Document& document, EditorActions& actions);

    /// Suggests for every image with that run's model, the unfinished images first.
    void suggestForFolder(const QString& runFolder);

private:
    void addActions();
    QLayout* makeThresholdRow();
    QWidget* makeProgressRow();
    void listModels();
    void suggest(const std::vector<int>& images);

    Document& m_document;
    EditorActions& m_actions;
    Suggester m_suggester;
    QComboBox* m_models;
};

} // namespace fvrt
