#include "dataset/project/settings.h"

#include <QDir>
#include <QJsonArray>

namespace fvrt {
namespace {

/// Each has its own records, so that two people can change different ones at once.
QJsonObject valuesOf(const Settings& settings, const QDir& root) {
    const SaveFolder& save = settings.saveFolder;
    QJsonObject hints;
    for (const HintLimit& limit : hintLimits())
        hints[limit.key] = settings.hints.*limit.value;
    return {{"format", settings.format ? formatKey(*settings.format) : QString()},
            {"save-folder", save.labels.isEmpty() ? QJsonArray()
                                                  : QJsonArray{root.relativeFilePath(save.images),
                                                               root.relativeFilePath(save.labels)}},
            {"given-classes", QJsonArray::fromStringList(settings.givenClasses)},
            {"added-classes", QJsonArray::fromStringList(settings.addedClasses)},
            {"retired-classes", QJsonArray::fromStringList(settings.retiredClasses)},
            {"hints", hints}};
}

QString subjectOf(const QString& name) {
    return ".fvrt/" + name;
}

} // namespace

Settings Settings::read(const RecordStore& store, const QString& root) {
    const auto value = [&](const char* name) {
        const Records records = store.about(subjectOf(name), "setting");
        return records.empty() ? QVariant() : records.back().body["value"].toVariant();
    };
    Settings settings{formatNamed(value("format").toString()),
                      {},
                      value("given-classes").toStringList(),
                      value("added-classes").toStringList(),
                      value("retired-classes").toStringList()};
    if (const QStringList save = value("save-folder").toStringList(); save.size() == 2)
        settings.saveFolder = {QDir::cleanPath(root + '/' + save[0]),
                               QDir::cleanPath(root + '/' + save[1])};
    const QVariantMap hints = value("hints").toMap();
    for (const HintLimit& limit : hintLimits())
        settings.hints.*limit.value =
            hints.value(limit.key, settings.hints.*limit.value).toDouble();
    return settings;
}

void Settings::write(RecordStore& store, const QString& root, bool durably) const {
    const QJsonObject stored = valuesOf(read(store, root), root);
    const QJsonObject wanted = valuesOf(*this, root);
    for (const QString& name : wanted.keys()) {
        if (wanted[name] == stored[name])
            continue;
        const QString subject = subjectOf(name);
        const QJsonObject fields{{"value", wanted[name]}, {"seq", store.nextSequence(subject)}};
        if (durably)
            store.append("setting", subject, fields);
        else
            store.observe(Record::make("setting", subject, fields));
    }
}

} // namespace fvrt
