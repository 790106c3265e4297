#include "dataset/project/history.h"

#include <QJsonArray>
#include <QSet>

namespace fvrt {
namespace {

const QStringList& sourceNames() {
    static const QStringList names{"edit", "file", "damaged-file", "removed-file"};
    return names;
}

Revision revisionFrom(const Record& record) {
    const QJsonArray size = record.body["size"].toArray();
    const qsizetype source = sourceNames().indexOf(record.string("source"));
    Revision revision{record.id,
                      record.strings("parents"),
                      static_cast<Revision::Source>(std::max<qsizetype>(source, 0)),
                      {size.at(0).toInt(), size.at(1).toInt()},
                      {record.strings("drop"), {}},
                      record.string("author"),
                      QDateTime::fromString(record.string("time"), Qt::ISODateWithMs),
                      record.string("continues"),
                      record.string("batch")};
    for (const auto& value : record.body["put"].toArray()) {
        const QJsonObject put = value.toObject();
        revision.change.put.push_back(
            {put["at"].toInt(),
             {put["id"].toString(), put["class"].toString(), boxFromJson(put["xyxy"]),
              put["occluded"].toBool(), put["model"].toString(), put["difficult"].toBool()}});
    }
    return revision;
}

} // namespace

QJsonArray toJson(const Box& box) {
    return {box.x1, box.y1, box.x2, box.y2};
}

Box boxFromJson(const QJsonValue& value) {
    return {value[0].toDouble(), value[1].toDouble(), value[2].toDouble(), value[3].toDouble()};
}

QJsonObject Revision::fields() const {
    QJsonArray puts;
    for (const auto& [index, label] : change.put) {
        QJsonObject put{
            {"at", index}, {"id", label.id}, {"class", label.label}, {"xyxy", toJson(label.box)}};
        if (label.occluded)
            put["occluded"] = true;
        if (label.difficult)
            put["difficult"] = true;
        if (!label.model.isEmpty())
            put["model"] = label.model;
        puts.append(put);
    }
    QJsonObject all{{"parents", QJsonArray::fromStringList(parents)},
                    {"source", sourceNames()[static_cast<int>(source)]},
                    {"size", QJsonArray{size.width(), size.height()}},
                    {"drop", QJsonArray::fromStringList(change.drop)},
                    {"put", puts},
                    {"author", author}};
    if (!continues.isEmpty())
        all["continues"] = continues;
    if (!batch.isEmpty())
        all["batch"] = batch;
    return all;
}

History::History(const Records& records) {
    std::vector<Revision> ready;
    for (const Record& record : records)
        if (record.type() == "revision")
            ready.push_back(revisionFrom(record));

    QMultiHash<QString, Revision> waitingFor;
    while (!ready.empty()) {
        Revision revision = std::move(ready.back());
        ready.pop_back();
        const QStringList parents = revision.parents;
        const auto missing = std::ranges::find_if(
            parents, [&](const QString& parent) { return !m_revisions.contains(parent); });
        if (missing != parents.end()) {
            waitingFor.insert(*missing, revision);
            continue;
        }
        for (const QString& parent : parents)
            revision.depth = std::max(revision.depth, m_revisions[parent].depth + 1);
        for (const Revision& child : waitingFor.values(revision.id))
            ready.push_back(child);
        m_revisions.insert(revision.id, revision);
    }
    findHeads();
}

void History::findHeads() {
    QSet<QString> followed;
    for (const Revision& revision : std::as_const(m_revisions))
        for (const QString& parent : revision.parents)
            followed.insert(parent);
    std::vector<Revision> tips;
    for (const Revision& revision : std::as_const(m_revisions))
        if (!followed.contains(revision.id))
            tips.push_back(revision);
    std::ranges::sort(tips, [](const Revision& a, const Revision& b) {
        return std::tie(a.depth, a.id) > std::tie(b.depth, b.id);
    });

    // A shared folder may deliver a label file before the record of the edit that wrote it.
    // What was read from that file is then an echo of the edit, not a rival.
    for (const Revision& tip : tips) {
        const auto echoes = [&](const Revision& other) {
            const Revision* twin = other.source == Revision::Source::Edit
                                       ? findState(other.id, boxesAt(tip.id), tip.size)
                                       : nullptr;
            return twin != nullptr && twin->depth >= tip.depth;
        };
        if (tip.source != Revision::Source::File || std::ranges::none_of(tips, echoes))
            m_heads.push_back(tip);
    }
}

std::vector<const Revision*> History::lineage(const QString& id) const {
    std::vector<const Revision*> line;
    for (auto at = m_revisions.find(id); at != m_revisions.end();
         at = m_revisions.find(at->parents.value(0)))
        line.push_back(&*at);
    std::ranges::reverse(line);
    return line;
}

std::vector<const Revision*> History::headAndEquals() const {
    std::vector<const Revision*> equals;
    for (auto at = m_revisions.find(m_heads.empty() ? QString() : head()->id);
         at != m_revisions.end(); at = m_revisions.find(at->continues))
        equals.push_back(&*at);
    return equals;
}

std::vector<const Revision*> History::all() const {
    std::vector<const Revision*> revisions;
    for (const Revision& revision : m_revisions)
        revisions.push_back(&revision);
    std::ranges::sort(revisions, {},
                      [](const Revision* one) { return std::tie(one->depth, one->id); });
    return revisions;
}

LabelBoxes History::boxesAt(const QString& id) const {
    LabelBoxes boxes;
    for (const Revision* revision : lineage(id))
        revision->change.applyTo(boxes);
    return boxes;
}

const Revision* History::findState(const QString& id, const LabelBoxes& boxes, QSize size,
                                   StatedFlags flags) const {
    const Revision* found = nullptr;
    LabelBoxes state;
    for (const Revision* revision : lineage(id)) {
        revision->change.applyTo(state);
        if (sameInFile(state, boxes, size, flags))
            found = revision;
    }
    return found;
}

} // namespace fvrt
