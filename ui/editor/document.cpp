#include "ui/editor/document.h"

#include <QUndoStack>

namespace fvrt {
namespace {

/// An undo step whose two directions each save, and report whether they could. A step that could
/// not be saved leaves the stack.
class SavedStep : public QUndoCommand {
public:
    using Action = std::function<bool()>;

    SavedStep(const QString& text, Action forward, Action backward)
        : QUndoCommand(text), m_forward(std::move(forward)), m_backward(std::move(backward)) {}

    void redo() override { setObsolete(!m_forward()); }
    void undo() override { setObsolete(!m_backward()); }

private:
    Action m_forward;
    Action m_backward;
};

} // namespace

Document::Document(Session& session) : m_session(session) {
    connect(&project(), &Project::imageChanged, this, [this](int index) {
        if (index == m_index)
            Q_EMIT changed();
    });
    connect(&session, &Session::personAboutToChange, this, &Document::leave);
    connect(&session, &Session::personChanged, this, &Document::changed);
}

Document::~Document() {
    leave();
}

const ImageEntry& Document::image() const {
    static const ImageEntry none;
    return m_index < 0 ? none : project().image(m_index);
}

void Document::open(int index) {
    if (index == m_index)
        return;
    leave();
    if (index >= 0)
        m_session.attempt([&] { project().reload(index); });
    m_index = index;
    m_edited = false;
    m_selection.clear();
    QUndoStack*& stack = m_stacks[index];
    if (stack == nullptr)
        stack = new QUndoStack(&m_undo);
    m_undo.setActiveStack(stack);
    Q_EMIT opened();
    Q_EMIT changed();
}

void Document::leave() {
    const auto undecided = [this](const Suggestion& one) { return one.score >= m_threshold; };
    if (m_edited && image().status() == Status::InProgress && !image().review.mark() &&
        !image().boxes.empty() && std::ranges::none_of(image().suggestions, undecided))
        m_session.attempt([&] { project().mark(m_index, Mark::Finished, author()); });
}

Suggestions Document::suggestions() const {
    Suggestions shown;
    for (const Suggestion& suggestion : image().suggestions)
        if (m_suggestionsShown && suggestion.score >= m_threshold)
            shown.push_back(suggestion);
    return shown;
}

void Document::setThreshold(double threshold) {
    m_threshold = threshold;
    Q_EMIT changed();
}

void Document::showSuggestions(bool shown) {
    m_suggestionsShown = shown;
    Q_EMIT changed();
}

void Document::select(const QString& id) {
    if (std::exchange(m_selection, id) != id)
        Q_EMIT changed();
}

Suggestions Document::selectedSuggestions() const {
    Suggestions chosen = suggestions();
    std::erase_if(chosen, [&](const Suggestion& one) { return one.label.id != m_selection; });
    return chosen;
}

void Document::push(const QString& text, const LabelBoxes& after) {
    if (m_index < 0 || after == image().boxes)
        return;
    const auto saving = [this](const BoxChange& change) {
        return [this, change] {
            m_edited = true;
            return m_session.attempt([&] { project().edit(m_index, change, author()); });
        };
    };
    m_undo.activeStack()->push(new SavedStep(text, saving(BoxChange::between(image().boxes, after)),
                                             saving(BoxChange::between(after, image().boxes))));
}

void Document::changeSelected(const QString& text, const std::function<void(LabelBox&)>& change) {
    LabelBoxes after = image().boxes;
    for (LabelBox& box : after)
        if (box.id == m_selection)
            change(box);
    push(text, after);
}

void Document::addBox(const Box& box, const QString& label) {
    LabelBoxes after = image().boxes;
    after.push_back({newBoxId(), label, box});
    m_selection = after.back().id;
    push(tr("Draw Box"), after);
}

void Document::reshape(const Box& box) {
    changeSelected(tr("Adjust Box"), [&](LabelBox& own) { own.box = box; });
}

void Document::relabel(const QString& label) {
    changeSelected(tr("Change Class"), [&](LabelBox& own) { own.label = label; });
}

void Document::toggleOccluded() {
    changeSelected(tr("Flag Occlusion"), [](LabelBox& own) { own.occluded = !own.occluded; });
}

void Document::duplicate() {
    const LabelBox* original = selectedBox();
    if (original == nullptr)
        return;
    const double shift = std::min(original->box.x1, original->box.y1) >= 2 ? -2 : 2;
    LabelBoxes after = image().boxes;
    after.push_back({newBoxId(), original->label,
                     original->box.shifted(shift, shift).clipped(frameOf(image().size)),
                     original->occluded});
    m_selection = after.back().id;
    push(tr("Duplicate Box"), after);
}

void Document::remove() {
    LabelBoxes after = image().boxes;
    std::erase_if(after, [&](const LabelBox& box) { return box.id == m_selection; });
    push(tr("Delete Box"), after);
}

void Document::copyFrom(int source) {
    if (!m_session.attempt([&] { project().reload(source); }))
        return;
    const ImageEntry& from = project().image(source);
    const QSize size = image().size;
    LabelBoxes after = image().boxes;
    for (const LabelBox& box : from.boxes) {
        const Box scaled = box.box.scaled(1.0 * size.width() / from.size.width(),
                                          1.0 * size.height() / from.size.height());
        after.push_back({newBoxId(), box.label, scaled.clipped(frameOf(size)), box.occluded});
    }
    push(tr("Copy Boxes"), after);
}

void Document::accept(const Suggestions& suggestions) {
    LabelBoxes after = image().boxes;
    for (const Suggestion& suggestion : suggestions)
        after.push_back(suggestion.label);
    push(tr("Accept Suggestions"), after);
}

void Document::reject(const Suggestions& suggestions) {
    if (suggestions.empty())
        return;
    const auto recording = [this, fields = suggestionFields(suggestions)](const char* type) {
        return [this, fields, type] {
            m_edited = true;
            return m_session.attempt([&] { project().record(m_index, type, fields); });
        };
    };
    m_undo.activeStack()->push(
        new SavedStep(tr("Reject Suggestions"), recording("rejection"), recording("restoration")));
}

void Document::toggleVerified() {
    const Mark withdrawn = image().boxes.empty() ? Mark::Unfinished : Mark::Finished;
    const Mark mark = image().review.mark() == Mark::Verified ? withdrawn : Mark::Verified;
    m_session.attempt([&] { project().mark(m_index, mark, author()); });
}

void Document::markUnfinished() {
    m_session.attempt([&] { project().mark(m_index, Mark::Unfinished, author()); });
}

bool Document::allows(VerdictKind kind) const {
    return editable() && image().review.objection(kind, m_session.person()).isEmpty();
}

bool Document::giveVerdict(VerdictKind kind, const QString& comment) {
    return m_session.attempt([&] { project().giveVerdict(m_index, kind, author(), comment); });
}

void Document::resolveConflict(const QString& revision) {
    m_edited = m_session.attempt([&] { project().resolveConflict(m_index, revision, author()); });
    m_undo.activeStack()->clear();
}

} // namespace fvrt
