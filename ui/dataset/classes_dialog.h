#pragma once

#include "dataset/project/class_changes.h"
#include "ui/annotate/class_examples.h"
#include "ui/editor/document.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QTreeWidget;

namespace fvrt {

/// The project's classes: adding, renaming, merging and removing them, each with a preview and a
/// way back.
class ClassesDialog : public QDialog {
    Q_OBJECT
public:
    static void offer(Document& document, Thumbnails& crops, QWidget* parent);

private:
    ClassesDialog(Document& document, Thumbnails& crops, QWidget* parent);
    QLayout* makeAdding();
    QLayout* makeChanging();
    QString chosen() const;
    void list(const QString& wanted);
    void propose(const std::optional<ClassChange>& change);
    void perform(const QString& thenChosen, const Project::Job& job);
    void apply(const ClassChange& change, bool undoing);

    Document& m_document;
    QTreeWidget* m_table;
    ClassExamples* m_examples;
    QComboBox* m_target;
    QLabel* m_preview;
    QPushButton* m_apply;
    QPushButton* m_undo;
    std::optional<ClassChange> m_proposed;
    std::optional<ClassChange> m_latest;
};

} // namespace fvrt
