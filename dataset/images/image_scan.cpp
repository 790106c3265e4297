#include "dataset/images/image_scan.h"

#include "dataset/core/run_folder.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <QImageReader>
#include <QMap>
#include <QSet>
#include <dirent.h>

#include <set>

namespace fvrt {
namespace {

namespace fs = std::filesystem;

/// A number becomes a marker below every letter, its length, then its digits.
QString sortKey(const QString& path) {
    const QString text = path.toLower();
    const auto isDigit = [&](qsizetype i) { return text[i] >= u'0' && text[i] <= u'9'; };
    QString key;
    key.reserve(text.size() + 8);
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
        m_suffixes.unite({"heic", "heif", "hif", "avif", "jfif", "jpe"});
        enter(toPath(root), {});
        // Links come last, so that a folder reachable both ways is known by its own name.
        while (!m_links.isEmpty()) {
            const auto [folder, prefix] = m_links.takeFirst();
            enter(folder, prefix);
        }
    }

    FolderScan result() && {
        sortNaturally(m_scan.images);
        for (const auto& [suffix, names] : m_skipped.asKeyValueRange())
            m_scan.problems.push_back(
                {std::ranges::min(names),
                 tr("%1 files are not read; convert pictures to JPEG (skipped: %2)")
                     .arg(suffix.toUpper())
                     .arg(names.size())});
        if (!m_misnamed.isEmpty())
            m_scan.problems.push_back(
                {m_misnamed.first(),
                 tr("the name is not UTF-8; rename it (skipped: %1)").arg(m_misnamed.size())});
        return std::move(m_scan);
    }

private:
    void enter(const fs::path& folder, const QString& prefix) {
        std::error_code failure;
        if (!m_visited.insert(fs::canonical(folder, failure)).second ||
            fs::exists(folder / RunFolder::manifestName, failure))
            return;
        static const QSet<QString> systemFolders{"__MACOSX", "@eaDir", "$RECYCLE.BIN",
                                                 "System Volume Information", "lost+found"};
        // Several times faster than the iterators of Qt and the standard library, which parse each
        // path.
        const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
        if (!listing)
            return m_scan.problems.push_back({prefix, tr("the folder cannot be read")});
        while (const dirent* entry = readdir(listing.get())) {
            const QString name = QString::fromUtf8(entry->d_name);
            if (name.startsWith('.'))
                continue;
            const bool plain = entry->d_type == DT_REG;
            if (name.contains(QChar::ReplacementCharacter) && name.toUtf8() != entry->d_name)
                m_misnamed.append(prefix + name);
            else if (plain || !fs::is_directory(folder / entry->d_name, failure))
                addFile(prefix + name, plain || !fs::is_other(folder / entry->d_name, failure));
            else if (fs::is_symlink(folder / entry->d_name, failure))
                m_links.append({folder / entry->d_name, prefix + name + '/'});
            else if (!systemFolders.contains(name))
                enter(folder / entry->d_name, prefix + name + '/');
        }
    }

    void addFile(const QString& path, bool isFile) {
        static const QSet<QString> pictures{"3gp", "arw", "avi", "cr2", "cr3", "dng",
                                            "exr", "jxl", "mkv", "mov", "mp4", "nef",
                                            "orf", "psd", "raf", "raw", "rw2", "svg"};
        const qsizetype dot = path.lastIndexOf('.');
        if (!isFile || dot < 0)
            return;
        const QString suffix = path.sliced(dot + 1).toLower();
        if (m_suffixes.contains(suffix))
            m_scan.images.append(path);
        else if (suffix == "txt" || suffix == "xml" || suffix == "json")
            m_scan.textFiles.append(path);
        else if (pictures.contains(suffix))
            m_skipped[suffix].append(path);
    }

    QSet<QString> m_suffixes;
    std::set<fs::path> m_visited;
    QList<std::pair<fs::path, QString>> m_links;
    QMap<QString, QStringList> m_skipped;
    QStringList m_misnamed;
    FolderScan m_scan;
};

} // namespace

FolderScan scanFolder(const QString& root) {
    return Scanner(root).result();
}

void sortNaturally(QStringList& paths) {
    std::vector<std::pair<QString, QString>> keyed;
    keyed.reserve(paths.size());
    for (const QString& path : std::as_const(paths))
        keyed.emplace_back(sortKey(path), path);
    std::ranges::sort(keyed);
    std::ranges::transform(keyed, paths.begin(), [](const auto& entry) { return entry.second; });
}

} // namespace fvrt
