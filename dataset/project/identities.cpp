#include "dataset/project/identities.h"

#include "dataset/project/trash.h"

#include <QCryptographicHash>

namespace fvrt {

Identities::Identities(const QString& root, const QStringList& images, RecordStore& store)
    : m_root(root), m_images(images), m_store(store) {}

/// The size and a hash of four stretches, since reading every photograph whole would take minutes.
QString Identities::printOf(const QString& image) const {
    constexpr qint64 stretch = 4096;
    QFile file(m_root.filePath(image));
    if (!file.open(QIODevice::ReadOnly | QIODevice::Unbuffered))
        return {};
    QCryptographicHash hash(QCryptographicHash::Md5);
    const qint64 size = file.size();
    for (int third = 0; third <= 3; ++third)
        if (file.seek(std::max<qint64>(size - stretch, 0) * third / 3))
            hash.addData(file.read(stretch));
    return QString::number(size) + '-' + hash.result().left(8).toHex();
}

/// A hash of the file's end, which editing its tags leaves alone.
QString Identities::endOf(const QString& image) const {
    QFile file(m_root.filePath(image));
    if (file.open(QIODevice::ReadOnly))
        file.seek(std::max<qint64>(file.size() - 256, 0));
    return QCryptographicHash::hash(file.read(256), QCryptographicHash::Md5).left(4).toHex();
}

Records Identities::current(const Records& records) const {
    Records latest;
    for (const Record& record : records)
        if (m_store.about(record.subject(), "image").back().id == record.id)
            latest.push_back(record);
    return latest;
}

void Identities::note(const QString& subject, const QString& image, const QString& print) {
    m_store.observe(Record::make("image", subject,
                                 {{"path", image},
                                  {"print", print},
                                  {"end", endOf(image)},
                                  {"seq", m_store.nextSequence(subject)}}));
}

/// An image with that content that has no records of its own.
QString Identities::imageWith(const QString& print) {
    if (m_bySize.isEmpty())
        for (const QString& image : m_images)
            m_bySize.insert(QFileInfo(m_root.filePath(image)).size(), image);
    for (const QString& image : m_bySize.values(print.section('-', 0, 0).toLongLong())) {
        const auto isItself = [&](const Record& record) { return record.string("print") == print; };
        if (printOf(image) == print &&
            std::ranges::none_of(current(m_store.imageRecords("path", image)), isItself))
            return image;
    }
    return {};
}

Identities::Found Identities::identify(const QString& image) {
    if (!m_store.hasAny("image"))
        return {image};
    const QString print = printOf(image);
    const Records here = current(m_store.imageRecords("path", image));
    for (const Record& record : here)
        if (record.string("print") == print || print.isEmpty())
            return {record.subject(), m_movedUnseen.remove(record.subject())};

    // Of copies of one picture that have all left their places, one with the same name is
    // likeliest.
    Records alike = current(m_store.imageRecords("print", print));
    std::stable_partition(alike.begin(), alike.end(), [&](const Record& record) {
        return record.string("path").section('/', -1) == image.section('/', -1);
    });
    for (const Record& record : alike) {
        const QString was = record.string("path");
        if (printOf(was) != print &&
            std::ranges::count(Trash::items(m_root.path()), was, &Trash::Item::image) == 0) {
            note(record.subject(), image, print);
            return {record.subject(), true};
        }
    }
    // The image that was here has either moved on, as when files are numbered anew, or been
    // changed.
    for (const Record& record : here) {
        const QString elsewhere = imageWith(record.string("print"));
        if (elsewhere.isEmpty()) {
            note(record.subject(), image, print);
            return {record.subject(), false, record.string("end") != endOf(image)};
        }
        note(record.subject(), elsewhere, record.string("print"));
        m_movedUnseen.insert(record.subject());
    }
    return {m_store.about(image, "image").empty() ? image : image + '#' + print};
}

void Identities::remember(const QString& image, const QString& subject) {
    if (!m_store.about(subject, "image").empty())
        return;
    if (const QString print = printOf(image); !print.isEmpty())
        note(subject, image, print);
}

} // namespace fvrt
