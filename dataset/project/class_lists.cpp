#include "dataset/project/class_lists.h"

#include <QJsonArray>

namespace fvrt {
namespace {

bool startsWith(const QStringList& whole, const QStringList& start) {
    return whole.mid(0, start.size()) == start;
}

} // namespace

ClassLists::ClassLists(const QString& root, const Layout& layout, RecordStore& store)
    : m_root(root), m_layout(layout), m_store(store) {}

void ClassLists::follow(const Settings& settings) {
    m_settings = settings;
    listFor(m_root.path());
    if (!settings.saveFolder.labels.isEmpty())
        listFor(settings.saveFolder.labels);
}

QStringList ClassLists::classes() const {
    QStringList others = m_used.values();
    others.sort();
    QStringList all =
        m_listed + m_settings.givenClasses + m_offered + m_settings.addedClasses + others;
    all.removeDuplicates();
    all.removeIf([&](const QString& name) {
        return m_settings.retiredClasses.contains(name) && !m_used.contains(name);
    });
    return all;
}

ClassList ClassLists::load(const QString& path) {
    const QString subject = m_root.relativeFilePath(path);
    const Records known = m_store.about(subject, "class-list");
    ClassList list{path, known.empty() ? QStringList() : known.back().strings("names")};
    try {
        const QStringList found = QFileInfo::exists(path) ? ClassFile::read(path) : QStringList();
        if (!startsWith(found, list.names)) {
            list.changedOutside = true;
            list.fault = tr("the class list was changed outside the workbench, which would give "
                            "existing boxes other classes");
        } else if (found != list.names) {
            list.names = found;
            m_store.observe(
                Record::make("class-list", subject,
                             {{"names", QJsonArray::fromStringList(found)},
                              {"seq", known.empty() ? 1 : known.back().sequence() + 1}}));
        }
    } catch (const Error& error) {
        list.fault = messageOf(error);
    }
    if (!list.names.isEmpty()) {
        m_listed += list.names;
        m_listed.removeDuplicates();
    }
    return list;
}

const ClassList& ClassLists::cached(const QString& path) {
    const auto found = m_lists.find(path);
    return found != m_lists.end() ? *found : *m_lists.insert(path, load(path));
}

QList<ClassList> ClassLists::listsAbove(const QString& labelFolder) {
    QList<ClassList> lists;
    for (const QString& folder : m_layout.foldersFrom(labelFolder))
        for (const QString& name : ClassFile::fileNames())
            if (const ClassList& list = cached(folder + '/' + name);
                !list.names.isEmpty() || !list.fault.isEmpty())
                lists.append(list);
    return lists;
}

ClassList ClassLists::listFor(const QString& labelFolder) {
    const QList<ClassList> lists = listsAbove(labelFolder);
    if (lists.isEmpty())
        return {labelFolder + "/classes.txt", m_settings.givenClasses};
    // LabelImg appends to classes.txt and knows nothing of the data.yaml beside it.
    ClassList best = lists.first();
    for (const ClassList& list : lists) {
        if (folderOf(list.path) != folderOf(best.path) || !best.fault.isEmpty())
            break;
        if (list.names.size() > best.names.size() && startsWith(list.names, best.names))
            best = list;
    }
    return best;
}

bool ClassLists::canSpell(const ClassList& list, const QString& label) const {
    const int id = label.toInt();
    return list.names.contains(label) ||
           (label == QString::number(id) && id >= list.names.size() && m_reserved.contains(id));
}

void ClassLists::append(const QString& labelFolder, const QString& label) {
    const ClassList own = listFor(labelFolder);
    // A list that follows the project's order goes on following it, so that folders agree.
    QStringList wanted{label};
    if (const QStringList all = classes(); startsWith(all, own.names) && m_reserved.isEmpty())
        wanted = all.mid(own.names.size()) + wanted;
    QStringList names = own.names;
    for (const QString& name : std::as_const(wanted)) {
        while (m_reserved.contains(static_cast<int>(names.size())))
            names.append(QString::number(names.size()));
        if (!names.contains(name))
            names.append(name);
    }
    QStringList paths{own.path};
    for (const ClassList& list : listsAbove(labelFolder))
        if (list.fault.isEmpty() && list.path != own.path &&
            (list.names == own.names ||
             (folderOf(list.path) == folderOf(own.path) && startsWith(own.names, list.names))))
            paths.append(list.path);
    for (const QString& path : std::as_const(paths))
        write(path, names);
}

QStringList ClassLists::listSpelling(const QString& labelFolder, const LabelBoxes& boxes) {
    ClassList list = listFor(labelFolder);
    if (!list.fault.isEmpty())
        throw Error(m_root.relativeFilePath(list.path) + ": " + list.fault);
    for (const LabelBox& label : boxes) {
        // A new class must not take a number that some label file already uses without a name.
        if (!canSpell(list, label.label) && m_search)
            std::exchange(m_search, {})();
        if (!canSpell(list, label.label)) {
            append(labelFolder, label.label);
            list = listFor(labelFolder);
        }
    }
    if (!list.names.isEmpty() && !QFileInfo::exists(list.path))
        write(list.path, list.names);
    return list.names;
}

void ClassLists::rename(const QString& from, const QString& to) {
    std::ranges::replace(m_listed, from, to);
    for (ClassList list : m_lists.values()) {
        if (!list.names.contains(from) || list.names.contains(to))
            continue;
        std::ranges::replace(list.names, from, to);
        m_store.append("class-list", m_root.relativeFilePath(list.path),
                       {{"names", QJsonArray::fromStringList(list.names)}});
        write(list.path, list.names);
    }
}

void ClassLists::write(const QString& path, const QStringList& names) {
    ClassFile::write(path, names);
    m_lists.insert(path, load(path));
}

bool ClassLists::refresh() {
    bool changed = false;
    for (ClassList& list : m_lists) {
        if (list.names.isEmpty() && list.fault.isEmpty() && !QFileInfo::exists(list.path))
            continue;
        const ClassList now = load(list.path);
        changed = changed || now.names != list.names || now.fault != list.fault;
        list = now;
    }
    return changed;
}

std::vector<Problem> ClassLists::problems() const {
    std::vector<Problem> problems;
    const ClassList* previous = nullptr;
    for (const ClassList& list : m_lists) {
        const QString file = m_root.relativeFilePath(list.path);
        if (!list.fault.isEmpty()) {
            problems.push_back({file, list.fault});
        } else if (!list.names.isEmpty()) {
            const QStringList& given = m_settings.givenClasses;
            if (!startsWith(given, list.names) && !startsWith(list.names, given) &&
                m_settings.retiredClasses.isEmpty())
                problems.push_back({file, tr("it numbers the classes otherwise than the class file "
                                             "that was given, and rules its label files")});
            if (previous != nullptr && folderOf(previous->path) == folderOf(list.path) &&
                ClassFile::isYaml(list.path) && !startsWith(previous->names, list.names) &&
                !startsWith(list.names, previous->names))
                problems.push_back(
                    {file, tr("its classes differ from those of %1, which is ignored")
                               .arg(m_root.relativeFilePath(previous->path))});
            previous = &list;
        }
    }
    return problems;
}

bool ClassLists::anyChangedOutside() const {
    return std::ranges::any_of(m_lists, &ClassList::changedOutside);
}

void ClassLists::repair(Repair how) {
    for (const ClassList& list : m_lists.values()) {
        if (!list.changedOutside)
            continue;
        if (how == Repair::RestoreLists)
            ClassFile::write(list.path, list.names);
        else // with nothing remembered, whatever the file says is taken
            m_store.append("class-list", m_root.relativeFilePath(list.path), {});
    }
    m_listed.clear();
    refresh();
}

} // namespace fvrt
