#pragma once

#include "dataset/project/settings.h"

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

    /// Those in class lists, in their order, then those that were added, then by name any others
    /// that boxes have.
    QStringList classes() const;
    /// Says that a box has this class. Returns the name, sharing its memory with the others'.
    QString notice(const QString& name) { return *m_used.insert(name); }
    /// Before all boxes are noticed anew.
    void forgetUse() { m_used.clear(); }
    /// Classes that a collection lists.
    void offer(const QStringList& names) { m_offered = names; }
    void follow(const Settings& settings);
    /// Ids that label files use and no list names. They are never given to another class.
    void reserve(const QSet<int>& unnamedIds) { m_reserved.unite(unnamedIds); }
    /// `search` reserves them all. It is called once, before a list first grows.
    void searchForUnnamedIdsWith(std::function<void()> search) { m_search = std::move(search); }

    /// The nearest list at or above `labelFolder`, or the classes.txt that would be made there.
    ClassList listFor(const QString& labelFolder);
    /// The names of that list, once all of the boxes' classes have been appended to its file.
    QStringList listSpelling(const QString& labelFolder, const LabelBoxes& boxes);
    /// In every list that has `from` and lacks `to`.
    void rename(const QString& from, const QString& to);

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
    bool canSpell(const ClassList& list, const QString& label) const;
    /// Appends `label` to the folder's list, and to the lists above it that agree with it.
    void append(const QString& labelFolder, const QString& label);
    ClassList load(const QString& path);
    const ClassList& cached(const QString& path);
    QList<ClassList> listsAbove(const QString& labelFolder);
    void write(const QString& path, const QStringList& names);

    QDir m_root;
    const Layout& m_layout;
    RecordStore& m_store;
    Settings m_settings;
    QStringList m_listed;
    QStringList m_offered;
    QSet<QString> m_used;
    std::function<void()> m_search;
    QSet<int> m_reserved;
    QMap<QString, ClassList> m_lists; ///< every place looked at, most of them without a file
};

} // namespace fvrt
