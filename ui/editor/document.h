#pragma once

#include "ui/editor/session.h"

#include <QUndoGroup>

namespace fvrt {

/// The image being edited, its selection and its undo history. Every edit is saved at once.
/// The canvas and the panels observe this and never call each other.
class Document : public QObject {
    Q_OBJECT
public:
    explicit Document(Session& session);
    ~Document() override;

    Session& session() const { return m_session; }
    Project& project() const { return m_session.project(); }
    /// Each image keeps its own steps while the project is open.
    QUndoGroup& undoGroup() { return m_undo; }

    /// -1 while no image is open.
    int index() const { return m_index; }
    const ImageEntry& image() const;
    bool editable() const { return m_index >= 0 && image().lock.isEmpty(); }
    void open(int index);
    /// Counts an edited image as finished if it has boxes and no suggestion is undecided.
    void leave();

    /// Those at or above the threshold; none while suggestions are hidden.
    Suggestions suggestions() const;
    double threshold() const { return m_threshold; }
    void setThreshold(double threshold);
    void showSuggestions(bool shown);

    /// The id of a box or a suggestion, or empty.
    const QString& selection() const { return m_selection; }
    void select(const QString& id);
    const LabelBox* selectedBox() const { return findBox(image().boxes, m_selection); }
    Suggestions selectedSuggestions() const;

    void addBox(const Box& box, const QString& label);
    // These act on the selected box.
    void reshape(const Box& box);
    void relabel(const QString& label);
    void toggleOccluded();
    void duplicate();
    void remove();
    /// Adds the boxes of image `source`, scaled to this one.
    void copyFrom(int source);
    void accept(const Suggestions& suggestions);
    void reject(const Suggestions& suggestions);

    void toggleVerified();
    void markUnfinished();
    bool allows(VerdictKind kind) const;
    bool giveVerdict(VerdictKind kind, const QString& comment = {});
    void resolveConflict(const QString& revision);

Q_SIGNALS:
    void opened();
    /// The boxes, suggestions, selection or status.
    void changed();

private:
    void push(const QString& text, const LabelBoxes& after);
    void changeSelected(const QString& text, const std::function<void(LabelBox&)>& change);
    QString author() const { return m_session.person().name; }

    Session& m_session;
    QUndoGroup m_undo;
    QHash<int, QUndoStack*> m_stacks;
    int m_index = -1;
    bool m_edited = false;
    QString m_selection;
    double m_threshold = defaultSuggestionScore;
    bool m_suggestionsShown = true;
};

} // namespace fvrt
