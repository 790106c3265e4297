#include "dataset/project/review.h"

namespace fvrt {
namespace {

const QStringList& verdictKeys() {
    static const QStringList keys{"submit", "accept", "correct", "return", "approve"};
    return keys;
}

const QStringList& markKeys() {
    static const QStringList keys{"unfinished", "finished", "verified"};
    return keys;
}

bool isAmong(const std::vector<const Revision*>& revisions, const QString& id) {
    return std::ranges::count(revisions, id, &Revision::id) > 0;
}

template <typename Enum>
QString pick(const QStringList& names, Enum value) {
    return names[static_cast<int>(value)];
}

} // namespace

Person personAmong(const std::vector<Person>& people, const QString& name) {
    for (const Person& known : people)
        if (sameName(known.name, name.simplified()))
            return known;
    return {name.simplified()};
}

QJsonObject Verdict::fields() const {
    return {{"verdict", Review::key(kind)},
            {"revision", revision},
            {"person", person},
            {"comment", comment},
            {"round", round}};
}

Review::Review(const History& history, const Records& records) {
    const std::vector<const Revision*> equals = history.headAndEquals();
    if (equals.empty())
        return;
    for (const Record& record : records) {
        const qsizetype kind = verdictKeys().indexOf(record.string("verdict"));
        const qsizetype mark = markKeys().indexOf(record.string("mark"));
        if (kind >= 0)
            m_verdicts.push_back({static_cast<VerdictKind>(kind), record.string("revision"),
                                  record.string("person"), record.string("comment"),
                                  record.body["round"].toInt(),
                                  QDateTime::fromString(record.string("time"), Qt::ISODateWithMs)});
        if (kind >= 0 && m_verdicts.back().kind == VerdictKind::Submit) {
            m_submitter = m_verdicts.back().person;
            if (m_mark == Mark::Unfinished)
                m_mark.reset();
        }
        // An edit clears a mark, except that unfinished stands until somebody says otherwise.
        if (mark >= 0) {
            const auto said = static_cast<Mark>(mark);
            const bool stands =
                said == Mark::Unfinished || isAmong(equals, record.string("revision"));
            m_mark = stands ? std::optional(said) : std::nullopt;
        }
    }
    m_status = statusOf(history);
}

Status Review::statusOf(const History& history) {
    const std::vector<const Revision*> equals = history.headAndEquals();
    const Revision& head = *equals.back();
    const std::vector<const Revision*> line = history.lineage(head.id);
    for (const Revision* revision : line) {
        m_labeller = revision->continues.isEmpty() ? revision->author : QString();
        if (!m_labeller.isEmpty() ||
            (!m_verdicts.empty() && revision->id == m_verdicts.front().revision))
            break;
    }

    if (history.heads().size() > 1)
        return Status::Conflict;
    if (head.source == Revision::Source::RemovedFile)
        return Status::Unlabelled;
    if (!m_verdicts.empty()) {
        const Verdict& last = m_verdicts.back();
        if (last.kind == VerdictKind::Return)
            return Status::Returned;
        if (isAmong(equals, last.revision))
            return last.kind == VerdictKind::Submit    ? Status::Submitted
                   : last.kind == VerdictKind::Approve ? Status::Approved
                                                       : Status::Accepted;
        // A reviewer's edits keep the image in review. Any other edit reopens it.
        const auto judged = std::ranges::find(line, last.revision, &Revision::id);
        m_corrected = last.kind != VerdictKind::Approve && judged != line.end() &&
                      std::all_of(judged + 1, line.end(), [&](const Revision* later) {
                          return !later->batch.isEmpty() || (!later->author.isEmpty() &&
                                                             !sameName(later->author, m_submitter));
                      });
        if (m_corrected)
            return Status::Submitted;
    }
    const bool complete =
        m_mark ? m_mark != Mark::Unfinished : head.source == Revision::Source::File;
    return complete ? Status::Labelled : Status::InProgress;
}

bool Review::finished() const {
    return m_status == Status::Labelled || m_status == Status::Submitted ||
           m_status == Status::Accepted || m_status == Status::Approved;
}

QString Review::objection(VerdictKind kind, const Person& person) const {
    if (m_status == Status::Conflict)
        return tr("Two people changed this image at once. Choose a version first.");
    const bool underReview = m_status == Status::Submitted || m_status == Status::Accepted ||
                             m_status == Status::Approved;
    if (kind == VerdictKind::Submit) {
        if (m_status == Status::Unlabelled)
            return tr("The image has no labels. Draw boxes, or verify that it has no objects.");
        return underReview ? tr("The image has already been submitted.") : QString();
    }
    if (!underReview)
        return tr("The image has not been submitted.");
    if (sameName(person.name, m_submitter) || sameName(person.name, m_labeller))
        return tr("Nobody reviews their own work.");
    const bool senior = person.role == Role::Senior;
    if (kind == VerdictKind::Return)
        return m_status == Status::Approved && !senior
                   ? tr("Only a senior can return an approved image.")
                   : QString();
    if (m_status == Status::Approved)
        return tr("The image has already been approved.");
    if (kind != VerdictKind::Approve)
        return m_status == Status::Accepted ? tr("The image has already been accepted.")
                                            : QString();
    if (!senior)
        return tr("Only a senior can approve.");
    return m_status == Status::Accepted ? QString() : tr("The image must be accepted first.");
}

QString Review::key(Status status) {
    return pick({"unlabelled", "in-progress", "labelled", "submitted", "returned", "accepted",
                 "approved", "conflict"},
                status);
}

QString Review::key(VerdictKind kind) {
    return pick(verdictKeys(), kind);
}

QString Review::key(Mark mark) {
    return pick(markKeys(), mark);
}

QString Review::key(Role role) {
    return pick({"annotator", "senior"}, role);
}

QString Review::title(Status status) {
    return pick({tr("Unlabelled"), tr("In progress"), tr("Labelled"), tr("Submitted"),
                 tr("Returned"), tr("Accepted"), tr("Approved"), tr("Conflict")},
                status);
}

QString Review::title(VerdictKind kind) {
    return pick({tr("Submitted"), tr("Accepted"), tr("Corrected"), tr("Returned"), tr("Approved")},
                kind);
}

QString Review::title(Role role) {
    return pick({tr("Annotator"), tr("Senior")}, role);
}

} // namespace fvrt
