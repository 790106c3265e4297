#pragma once

#include "dataset/project/layout.h"
#include "dataset/store/record_store.h"

#include <QDir>
#include <QSet>

namespace fvrt {

/// A file that gives the numbers in label files their meaning.
struct ClassList {
    QString path; ///< absolute; the file may not exist yet
    QStringList names = {};
    QString fault = {}; ///< why its label files cannot be edited, if so
    bool changedOutside = false;
};

/// The project's classes, and each label folder's append-only numbering of them.
class ClassLists {
    Q_DECLARE_TR_FUNCTIONS(ClassLists)
public:
    ClassLists(const QString& root, const Layout& layout, RecordStore& store);

    /// In the order first met.
    const QStringList& classes() const { return m_classes; }
    void notice(const QString& name);
    /// Ids that label files use and no list names. They are never given to another class.
    void reserve(const QSet<int>& unnamedIds) { m_reserved.unite(unnamedIds); }

    /// The nearest list at or above `labelFolder`, or the classes.txt that would be made there.
    ClassList listFor(const QString& labelFolder);
    /// Whether `label` has a number in `list`.
    bool canSpell(const ClassList& list, const QString& label) const;
    /// Appends `label` to the folder's list, and to the lists above it that agree with it.
    void append(const QString& labelFolder, const QString& label);

    /// Reads the lists again. Returns whether any has changed.
    bool refresh();
    std::vector<Problem> problems() const;
    bool anyChangedOutside() const;
    enum class Repair {
        RestoreLists, ///< boxes keep their classes
        AdoptLists    ///< label files are read anew with the changed lists
    };
    void repair(Repair how);

private:
    ClassList load(const QString& path);
    const ClassList& cached(const QString& path);
    QList<ClassList> listsAbove(const QString& labelFolder);
    void write(const QString& path, const QStringList& names);

    QDir m_root;
    const Layout& m_layout;
    RecordStore& m_store;
    QStringList m_classes;
    QSet<int> m_reserved;
    QMap<QString, ClassList> m_lists; ///< every place looked at, most of them without a file
};

} // namespace fvrt
