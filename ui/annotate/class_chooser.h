#pragma once

#include "ui/annotate/class_examples.h"
#include "ui/annotate/editor_actions.h"

class QComboBox;

namespace fvrt {

/// Decides the class of a new box, asking if it must, and changes that of the selected ones.
class ClassChooser : public QObject {
    Q_OBJECT
public:
    ClassChooser(Document& document, Canvas& canvas, EditorActions& actions);

    /// Lists the classes that new boxes can get without asking.
    QComboBox* defaultClassBox() const { return m_default; }
    Thumbnails& crops() { return m_crops; }

private:
    void addActions();
    void listClasses();
    void pressNumber(int place);
    void labelNewBox(const Box& box);
    void ask(const Box& box, const QString& current,
             const std::function<void(const QString&)>& use);
    void noteUse(const QString& name);

    Document& m_document;
    Canvas& m_canvas;
    EditorActions& m_actions;
    Thumbnails m_crops{2 * ClassExamples::side};
    QComboBox* m_default;
    QStringList m_recent;
    QString m_numbered; ///< by a number key, for the box being drawn
    QString m_single;   ///< the answer that single-class mode reuses
};

} // namespace fvrt
