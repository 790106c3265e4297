#pragma once

#include "ui/editor/session.h"

#include <QUndoGroup>

namespace fvrt {

/// The image being edited, its selection and its undo history. An edit shows at once and is saved
/// in the background. The canvas and the panels observe this and never call each other.
class Document : public QObject {
    Q_OBJECT
public:
    explicit Document(Session& session);

    Session& session() const { return m_session; }
    Project& project() const { return m_session.project(); }
    /// Each image keeps its own steps while the project is open.
    QUndoGroup& undoGroup() { return m_undo; }
    /// After a change to the whole project, which those steps know nothing of.
    void forgetSteps();

    /// -1 while no image is open.
    int index() const { return m_index; }
    const ImageEntry& image() const;
    bool editable() const { return m_index >= 0 && image().lock.isEmpty(); }
    /// Where drawn edges can go. Pascal VOC's start at 1.
    Box frame() const;
    void open(int index);
    /// Counts an edited image as finished if it has boxes and no suggestion is undecided.
    void leave();

    /// Those at or above the threshold; none while suggestions are hidden.
    Suggestions suggestions() const;
    double threshold() const { return m_threshold; }
    void setThreshold(double threshold);
    void showSuggestions(bool shown);

    /// A hidden box is neither drawn nor selected.
    bool isShown(const LabelBox& box) const;
    void setHidden(const QStringList& ids, bool hidden);
    /// Empty shows all classes.
    void showOnly(const QString& label);
    const QString& shownClass() const { return m_shownClass; }

    /// The ids of boxes and suggestions; the latest to be selected is last.
    const QStringList& selection() const { return m_selection; }
    void select(const QStringList& ids);
    void toggleSelected(const QString& id);
    LabelBoxes selectedBoxes() const;
    /// The latest of them, or null.
    const LabelBox* selectedBox() const;
    Suggestions selectedSuggestions() const;

    /// One undo step, named `text`, to these boxes.
    void change(const QString& text, const LabelBoxes& after);
    void changeSelected(const QString& text, const std::function<void(LabelBox&)>& change);
    /// Adds them with new ids, and selects them.
    void add(const QString& text, LabelBoxes boxes);
    void reshape(const QHash<QString, Box>& boxes);
    // These act on the selected boxes.
    void relabel(const QString& label);
    /// Sets the flag on all, unless all have it.
    void toggleFlag(bool LabelBox::*flag);
    void duplicate();
    void remove();

    /// Adds the boxes of image `source`, scaled to this one.
    void copyFrom(int source);
    void accept(const Suggestions& suggestions);
    void reject(const Suggestions& suggestions);

    /// The selected box's hint, or else the first.
    std::optional<Hint> hint() const;
    void dismiss(const Hint& hint);

    void mark(Mark mark);
    void toggleVerified();
    bool allows(VerdictKind kind) const;
    bool giveVerdict(VerdictKind kind, const QString& comment = {});
    void resolveConflict(const QString& revision);

Q_SIGNALS:
    /// The last moment to finish a gesture on this image.
    void aboutToLeave();
    void opened();
    /// The boxes, suggestions, selection or status.
    void changed();

private:
    void save(const BoxChange& change);
    void saveRecord(const char* type, const QJsonObject& fields,
                    const std::function<void(ImageEntry&)>& expected);
    QString author() const { return m_session.person().name; }

    Session& m_session;
    QUndoGroup m_undo;
    QHash<int, QUndoStack*> m_stacks;
    int m_index = -1;
    bool m_edited = false;
    QStringList m_selection;
    QSet<QString> m_hidden;
    QString m_shownClass;
    double m_threshold = defaultSuggestionScore;
    bool m_suggestionsShown = true;
};

} // namespace fvrt
