#pragma once

#include "dataset/project/history.h"

#include <QCoreApplication>

namespace fvrt {

enum class Role {
    Annotator, ///< labels, and cross-checks other people's work
    Senior     ///< also gives the final approval
};

struct Person {
    QString name;
    Role role = Role::Annotator;

    bool operator==(const Person&) const = default;
};

/// A name that is not among them is an annotator's.
Person personAmong(const std::vector<Person>& people, const QString& name);

enum class VerdictKind { Submit, Accept, Correct, Return, Approve };

/// A person's word on one revision.
struct Verdict {
    VerdictKind kind = VerdictKind::Submit;
    QString revision;
    QString person;
    QString comment;
    int round = 0;
    QDateTime time = {};

    QJsonObject fields() const;
};

enum class Status {
    Unlabelled,
    InProgress,
    Labelled,
    Submitted,
    Returned,
    Accepted,
    Approved,
    Conflict
};
constexpr int statusCount = 8;

/// How far its author has got with a revision.
enum class Mark { Unfinished, Finished, Verified };

/// Where one image stands, and what may happen to it next.
class Review {
    Q_DECLARE_TR_FUNCTIONS(Review)
public:
    Review() = default;
    Review(const History& history, const Records& records);

    Status status() const { return m_status; }
    /// Whether the boxes are complete, and so may be trained on.
    bool finished() const;
    /// The mark that stands, if any.
    std::optional<Mark> mark() const { return m_mark; }
    /// Each submission starts a round; 0 before the first.
    int round() const { return m_verdicts.empty() ? 0 : m_verdicts.back().round; }
    const std::vector<Verdict>& verdicts() const { return m_verdicts; }
    const QString& submitter() const { return m_submitter; }
    /// Whether somebody other than the submitter has changed the boxes under review.
    bool corrected() const { return m_corrected; }

    /// Why `person` may not give this verdict now, or empty.
    QString objection(VerdictKind kind, const Person& person) const;

    // Names for files and the command line, then for people.
    static QString key(Status status);
    static QString key(VerdictKind kind);
    static QString key(Mark mark);
    static QString key(Role role);
    static QString title(Status status);
    static QString title(VerdictKind kind);
    static QString title(Role role);

private:
    Status statusOf(const History& history);

    Status m_status = Status::Unlabelled;
    std::optional<Mark> m_mark;
    std::vector<Verdict> m_verdicts;
    QString m_submitter;
    QString m_labeller; ///< who first edited the image, before it was ever submitted
    bool m_corrected = false;
};

inline bool sameName(const QString& a, const QString& b) {
    return a.compare(b, Qt::CaseInsensitive) == 0;
}

} // namespace fvrt
