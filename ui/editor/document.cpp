#include "ui/editor/document.h"

#include <QUndoStack>

namespace fvrt {
namespace {

class Step : public QUndoCommand {
public:
    using Action = std::function<void()>;

    Step(const QString& text, Action forward, Action backward)
        : QUndoCommand(text), m_forward(std::move(forward)), m_backward(std::move(backward)) {}

    void redo() override { m_forward(); }
    void undo() override { m_backward(); }

private:
    Action m_forward;
    Action m_backward;
};

void dropSuggestions(ImageEntry& image, const std::function<bool(const QString& id)>& decided) {
    std::erase_if(image.suggestions, [&](const Suggestion& one) { return decided(one.label.id); });
}

} // namespace

Document::Document(Session& session) : m_session(session) {
    connect(&project(), &Project::imageChanged, this, [this](int index) {
        if (index == m_index)
            Q_EMIT changed();
    });
    connect(&session, &Session::personAboutToChange, this, &Document::leave);
    connect(&session, &Session::personChanged, this, &Document::changed);
}

void Document::forgetSteps() {
    for (QUndoStack* stack : std::as_const(m_stacks))
        stack->clear();
}

const ImageEntry& Document::image() const {
    static const ImageEntry none;
    return m_index < 0 ? none : project().image(m_index);
}

Box Document::frame() const {
    Box frame = frameOf(image().size);
    if (m_index >= 0 && project().formatOf(m_index) == Format::Voc)
        frame.x1 = frame.y1 = 1;
    return frame;
}

void Document::open(int index) {
    if (index == m_index)
        return;
    leave();
    if (index >= 0 && !project().image(index).indexed)
        m_session.attempt([&] { project().reload(index); });
    else if (index >= 0)
        project().later([index](Bookkeeper& books) { books.load(index); });
    m_index = index;
    m_hidden.clear();
    m_shownClass.clear();
    m_selection = image().boxes.empty() ? QStringList() : QStringList{image().boxes.back().id};
    QUndoStack*& stack = m_stacks[index];
    if (stack == nullptr)
        stack = new QUndoStack(&m_undo);
    m_undo.setActiveStack(stack);
    Q_EMIT opened();
    Q_EMIT changed();
}

void Document::leave() {
    Q_EMIT aboutToLeave();
    if (!std::exchange(m_edited, false))
        return;
    project().saveLater(m_index, [index = m_index, threshold = m_threshold,
                                  by = author()](Bookkeeper& books) {
        const auto undecided = [&](const Suggestion& one) { return one.score >= threshold; };
        const ImageEntry& image = books.load(index);
        if (image.lock.isEmpty() && image.status() == Status::InProgress && !image.review.mark() &&
            !image.boxes.empty() && std::ranges::none_of(image.suggestions, undecided))
            books.mark(index, Mark::Finished, by);
    });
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

bool Document::isShown(const LabelBox& box) const {
    return !m_hidden.contains(box.id) && (m_shownClass.isEmpty() || box.label == m_shownClass);
}

void Document::setHidden(const QStringList& ids, bool hidden) {
    const QSet<QString> named(ids.begin(), ids.end());
    hidden ? m_hidden.unite(named) : m_hidden.subtract(named);
    m_selection.removeIf([&](const QString& id) { return m_hidden.contains(id); });
    Q_EMIT changed();
}

void Document::showOnly(const QString& label) {
    m_shownClass = label;
    Q_EMIT changed();
}

void Document::select(const QStringList& ids) {
    if (std::exchange(m_selection, ids) != ids)
        Q_EMIT changed();
}

void Document::toggleSelected(const QString& id) {
    if (!m_selection.removeOne(id))
        m_selection.append(id);
    Q_EMIT changed();
}

LabelBoxes Document::selectedBoxes() const {
    const QSet<QString> ids(m_selection.begin(), m_selection.end());
    LabelBoxes chosen;
    for (const LabelBox& box : image().boxes)
        if (ids.contains(box.id) && isShown(box))
            chosen.push_back(box);
    return chosen;
}

const LabelBox* Document::selectedBox() const {
    for (auto id = m_selection.rbegin(); id != m_selection.rend(); ++id)
        if (const LabelBox* box = findBox(image().boxes, *id); box != nullptr && isShown(*box))
            return box;
    return nullptr;
}

Suggestions Document::selectedSuggestions() const {
    Suggestions chosen = suggestions();
    std::erase_if(chosen,
                  [&](const Suggestion& one) { return !m_selection.contains(one.label.id); });
    return chosen;
}

void Document::save(const BoxChange& change) {
    m_edited = true;
    project().saveLater(
        m_index,
        [index = m_index, change, by = author()](Bookkeeper& books) {
            books.edit(index, change, by);
        },
        [&](ImageEntry& image) {
            change.applyTo(image.boxes);
            dropSuggestions(image,
                            [&](const QString& id) { return findBox(image.boxes, id) != nullptr; });
            std::erase_if(image.hints, [&](const Hint& hint) {
                const LabelBox* box = findBox(image.boxes, hint.box);
                return box == nullptr || (box->occluded && hint.kind == Hint::Kind::Covered);
            });
        });
}

void Document::saveRecord(const char* type, const QJsonObject& fields,
                          const std::function<void(ImageEntry&)>& expected) {
    project().saveLater(
        m_index,
        [index = m_index, type, fields](Bookkeeper& books) { books.record(index, type, fields); },
        expected);
}

void Document::change(const QString& text, const LabelBoxes& after) {
    if (!editable() || after == image().boxes)
        return;
    const auto saving = [this](const BoxChange& change) {
        return [this, change] { save(change); };
    };
    m_undo.activeStack()->push(new Step(text, saving(BoxChange::between(image().boxes, after)),
                                        saving(BoxChange::between(after, image().boxes))));
}

void Document::changeSelected(const QString& text, const std::function<void(LabelBox&)>& change) {
    const QSet<QString> ids(m_selection.begin(), m_selection.end());
    LabelBoxes after = image().boxes;
    for (LabelBox& box : after)
        if (ids.contains(box.id) && isShown(box))
            change(box);
    std::erase_if(after, [](const LabelBox& box) { return box.id.isEmpty(); });
    this->change(text, after);
}

void Document::add(const QString& text, LabelBoxes boxes) {
    LabelBoxes after = image().boxes;
    QStringList ids;
    for (LabelBox& box : boxes) {
        box.id = newBoxId();
        box.box = toThousandths(box.box.clipped(frame()));
        if (box.box.area() <= 0)
            continue;
        if (!isShown(box))
            m_shownClass.clear();
        ids.append(box.id);
        after.push_back(std::move(box));
    }
    if (ids.isEmpty() || !editable())
        return;
    m_selection = ids;
    change(text, after);
}

void Document::reshape(const QHash<QString, Box>& boxes) {
    LabelBoxes after = image().boxes;
    for (LabelBox& own : after)
        own.box = boxes.value(own.id, own.box);
    change(tr("Adjust Box"), after);
}

void Document::relabel(const QString& label) {
    changeSelected(tr("Change Class"), [&](LabelBox& own) { own.label = label; });
}

void Document::toggleFlag(bool LabelBox::*flag) {
    const bool wanted = !std::ranges::all_of(selectedBoxes(), flag);
    changeSelected(tr("Flag Box"), [&](LabelBox& own) { own.*flag = wanted; });
}

void Document::duplicate() {
    LabelBoxes copies = selectedBoxes();
    for (LabelBox& copy : copies) {
        const double shift = std::min(copy.box.x1, copy.box.y1) >= 2 + frame().x1 ? -2 : 2;
        copy.box = copy.box.shifted(shift, shift);
    }
    add(tr("Duplicate Box"), copies);
}

void Document::remove() {
    changeSelected(tr("Delete Box"), [](LabelBox& own) { own.id.clear(); });
}

void Document::copyFrom(int source) {
    if (!m_session.attempt([&] { project().reload(source); }))
        return;
    const ImageEntry& from = project().image(source);
    add(tr("Copy Boxes"), rescaled(from.boxes, from.size, image().size));
}

void Document::accept(const Suggestions& suggestions) {
    LabelBoxes after = image().boxes;
    for (const Suggestion& suggestion : suggestions) {
        after.push_back(suggestion.label);
        if (const Box inside = after.back().box.clipped(frame()); inside.area() > 0)
            after.back().box = inside;
    }
    change(tr("Accept Suggestions"), after);
}

void Document::reject(const Suggestions& suggestions) {
    if (suggestions.empty())
        return;
    const QJsonObject fields = suggestionFields(suggestions);
    const auto rejecting = [=, this] {
        m_edited = true;
        saveRecord("rejection", fields, [&](ImageEntry& image) {
            dropSuggestions(image, [&](const QString& id) {
                return std::ranges::any_of(
                    suggestions, [&](const Suggestion& one) { return one.label.id == id; });
            });
        });
    };
    m_undo.activeStack()->push(new Step(tr("Reject Suggestions"), rejecting,
                                        [=, this] { saveRecord("restoration", fields, {}); }));
}

std::optional<Hint> Document::hint() const {
    const Hints& hints = image().hints;
    const auto own =
        std::ranges::find(hints, m_selection.value(m_selection.size() - 1), &Hint::box);
    return hints.empty() ? std::nullopt : std::optional(own != hints.end() ? *own : hints.front());
}

void Document::dismiss(const Hint& hint) {
    saveRecord("dismissal", hint.dismissal(),
               [&](ImageEntry& image) { std::erase(image.hints, hint); });
}

void Document::mark(Mark mark) {
    project().saveLater(m_index, [index = m_index, mark, by = author()](Bookkeeper& books) {
        books.mark(index, mark, by);
    });
}

void Document::toggleVerified() {
    project().saveLater(m_index, [index = m_index, by = author()](Bookkeeper& books) {
        const ImageEntry& image = books.load(index);
        const Mark withdrawn = image.boxes.empty() ? Mark::Unfinished : Mark::Finished;
        books.mark(index, image.review.mark() == Mark::Verified ? withdrawn : Mark::Verified, by);
    });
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
