#pragma once

#include "dataset/project/bookkeeper.h"

namespace fvrt {

/// Renaming a class throughout a project, merging it into another, or removing it with its boxes.
/// No class id in any file ever changes, and images keep their reviews.
struct ClassChange {
    enum class Kind { Rename, Merge, Remove };

    Kind kind = Kind::Rename;
    QString from;
    QString to = {};
    QString id = {}; ///< once it has been made

    /// An empty `to` removes the class, and one that is among `classes` merges.
    static ClassChange of(const QString& from, const QString& to, const QStringList& classes);
    /// The latest that has not been undone.
    static std::optional<ClassChange> latest(Bookkeeper& books);

    QString title() const;
    void make(Bookkeeper& books, const QString& author) const;
    /// Gives the class back to the boxes that had it, whatever else has changed since.
    void undo(Bookkeeper& books, const QString& author) const;

    Q_DECLARE_TR_FUNCTIONS(ClassChange)
};

/// Offers them to annotators. Class lists get them when a box first needs them.
void addClasses(Bookkeeper& books, const QStringList& names);

/// Forty common fruits and vegetables. The list is ours: the paper does not print FV40's.
QStringList starterClasses();

} // namespace fvrt
