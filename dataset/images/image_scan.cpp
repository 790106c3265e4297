#include "dataset/images/image_scan.h"

#include "dataset/core/run_folder.h"

#include <QCoreApplication>
#include <QDirIterator>
#include <QImageReader>
#include <QMap>
#include <QRegularExpression>
#include <QSet>

namespace fvrt {
namespace {

/// A number becomes a marker below every letter, its length, then its digits.
QString sortKey(const QString& path) {
    const QString text = path.toLower();
    const auto isDigit = [&](qsizetype i) { return text[i] >= u'0' && text[i] <= u'9'; };
    QString key;
    for (qsizetype i = 0; i < text.size();) {
        if (!isDigit(i)) {
            key += text[i++];
            continue;
        }
        while (i < text.size() && text[i] == u'0')
            ++i;
        const qsizetype first = i;
        while (i < text.size() && isDigit(i))
            ++i;
        key += QChar(1);
        key += QChar(static_cast<char16_t>(i - first));
        key += QStringView(text).sliced(first, i - first);
    }
    return key;
}

class Scanner {
    Q_DECLARE_TR_FUNCTIONS(ImageScan)
public:
    explicit Scanner(const QString& root) {
        for (const QByteArray& format : QImageReader::supportedImageFormats())
            m_suffixes.insert(QString::fromLatin1(format));
        m_suffixes.subtract({"svg", "svgz", "pdf", "ico", "cur", "icns"});
        enter(root, {});
        // Links come last, so that a folder reachable both ways is known by its own name.
        while (!m_links.isEmpty()) {
            const auto [folder, prefix] = m_links.takeFirst();
            enter(folder, prefix);
        }
    }

    ImageScan result() {
        sortNaturally(m_scan.images);
        for (const auto& [suffix, names] : m_unsupported.asKeyValueRange())
            m_scan.problems.push_back(
                {names.first(), tr("%1 images cannot be read; convert them to JPEG (skipped: %2)")
                                    .arg(suffix.toUpper())
                                    .arg(names.size())});
        return m_scan;
    }

private:
    void enter(const QString& folder, const QString& prefix) {
        const QFileInfo self(folder);
        if (m_visited.contains(self.canonicalFilePath()) ||
            QFileInfo::exists(folder + '/' + RunFolder::manifestName))
            return;
        m_visited.insert(self.canonicalFilePath());
        if (!self.isReadable())
            m_scan.problems.push_back({prefix, tr("the folder cannot be read")});

        static const QSet<QString> systemFolders{"__MACOSX", "@eaDir", "$RECYCLE.BIN"};
        static const QSet<QString> photographs{"heic", "heif", "avif", "dng", "cr2", "nef", "arw"};
        static const QRegularExpression cocoName("annotations|coco|^instances");
        QDirIterator entries(folder, QDir::Dirs | QDir::Files | QDir::NoDotAndDotDot);
        while (entries.hasNext()) {
            const QFileInfo entry = entries.nextFileInfo();
            const QString name = prefix + entry.fileName();
            const QString suffix = entry.suffix().toLower();
            if (entry.isDir() && entry.isSymLink())
                m_links.append({entry.filePath(), name + '/'});
            else if (entry.isDir() && !systemFolders.contains(entry.fileName()))
                enter(entry.filePath(), name + '/');
            else if (m_suffixes.contains(suffix))
                m_scan.images.append(name);
            else if (photographs.contains(suffix))
                m_unsupported[suffix].append(name);
            else if (suffix == "json" && entry.fileName().contains(cocoName))
                m_scan.problems.push_back({name, tr("labels in JSON files are not read")});
        }
    }

    QSet<QString> m_suffixes;
    QSet<QString> m_visited;
    QList<std::pair<QString, QString>> m_links;
    QMap<QString, QStringList> m_unsupported;
    ImageScan m_scan;
};

} // namespace

ImageScan scanImages(const QString& root) {
    return Scanner(root).result();
}

void sortNaturally(QStringList& paths) {
    std::vector<std::pair<QString, QString>> keyed;
    for (const QString& path : std::as_const(paths))
        keyed.emplace_back(sortKey(path), path);
    std::ranges::sort(keyed);
    std::ranges::transform(keyed, paths.begin(), [](const auto& entry) { return entry.second; });
}

} // namespace fvrt
