#include "dataset/jobs/hub.h"

#include "dataset/error.h"
#include "dataset/formats/text_file.h"

#include <QNetworkAccessManager>
#include <QNetworkProxyFactory>
#include <QNetworkReply>
#include <QtCore>

namespace fvrt {
namespace {

constexpr qint64 largestFile = qint64{4} << 30;
constexpr int mostRedirects = 10;

struct Cancelled {};

/// The first of these variables that is set, with a leading ~ expanded.
QString setting(std::initializer_list<const char*> names, const QString& otherwise = {}) {
    for (const char* name : names)
        if (const QString value = qEnvironmentVariable(name); !value.isEmpty())
            return value.startsWith("~/") ? QDir::homePath() + value.mid(1) : value;
    return otherwise;
}

bool switchedOn(std::initializer_list<const char*> names) {
    return QStringList{"1", "ON", "YES", "TRUE"}.contains(setting(names).toUpper());
}

QString userCache() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation);
}

QString hubHome() {
    return setting({"HF_HOME"}, userCache() + "/huggingface");
}

QString cacheOf(QString repository) {
    return setting({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, hubHome() + "/hub") + "/models--" +
           repository.replace('/', "--");
}

/// Where a person without a connection puts the files.
QString ownFolderOf(QString repository) {
    return userCache() + "/fvrt/models/" + repository.replace('/', "--");
}

QString endpoint() {
    return setting({"HF_ENDPOINT"}, "https://huggingface.co").remove(QRegularExpression("/+$"));
}

QString addressOf(const QString& repository, const QString& revision, const char* file) {
    return endpoint() + '/' + repository + "/resolve/" + revision + '/' + file;
}

QByteArray firstLineOf(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readLine(1000).trimmed() : QByteArray();
}

/// The server's digests become file names, so nothing else is accepted.
bool isDigest(const QString& text) {
    static const QRegularExpression hex(R"(\A([0-9a-f]{40}|[0-9a-f]{64})\z)");
    return hex.match(text).hasMatch();
}

class Download {
public:
    Download(QString repository, const Progress& progress)
        : m_repository(std::move(repository)), m_progress(progress) {
        QNetworkProxyFactory::setUseSystemConfiguration(true);
    }

    /// Both files come from one commit, which becomes the cache's "main" once both are whole.
    void run() {
        QString revision = "main";
        const QDir cache(cacheOf(m_repository));
        for (const char* name : publishedFiles) {
            const QUrl url(addressOf(m_repository, revision, name));
            const Description file = describe(url);
            revision = file.commit;
            const QString blob = cache.filePath("blobs/" + file.digest);
            const QString link = cache.filePath("snapshots/" + revision + '/' + name);
            cache.mkpath("blobs");
            cache.mkpath("snapshots/" + revision);
            if (!QFileInfo::exists(blob))
                save(url, file.digest, blob);
            if (!QFileInfo::exists(link) && !QFile::link("../../blobs/" + file.digest, link) &&
                !QFile::copy(blob, link))
                throw Error(Hub::tr("%1 cannot be written.").arg(link));
        }
        writeFile(cache.filePath("refs/main"), revision.toLatin1());
    }

private:
    struct Description {
        QString commit;
        QString digest; ///< SHA-256 of a large file, or git's name for a small one
    };
    using Reply = std::unique_ptr<QNetworkReply>;

    /// Makes one request. The token goes to the hub alone, never to where it redirects.
    Reply ask(const QUrl& url, QIODevice* body) {
        QNetworkRequest request(url);
        request.setAttribute(QNetworkRequest::RedirectPolicyAttribute,
                             QNetworkRequest::ManualRedirectPolicy);
        request.setRawHeader("Accept-Encoding", "identity");
        request.setTransferTimeout(
            1000 * std::clamp(setting({"HF_HUB_DOWNLOAD_TIMEOUT"}).toInt(), 10, 3600));
        const QByteArray token =
            setting({"HF_TOKEN"}, firstLineOf(setting({"HF_TOKEN_PATH"}, hubHome() + "/token")))
                .toUtf8();
        if (!token.isEmpty() && isTheHub(url) && !switchedOn({"HF_HUB_DISABLE_IMPLICIT_TOKEN"}))
            request.setRawHeader("Authorization", "Bearer " + token);
        Reply reply(body != nullptr ? m_network.get(request) : m_network.head(request));

        QEventLoop loop;
        QTimer tick;
        QObject::connect(reply.get(), &QNetworkReply::finished, &loop, &QEventLoop::quit);
        QObject::connect(&tick, &QTimer::timeout, &loop, &QEventLoop::quit);
        tick.start(50);
        for (bool finished = false; !finished;) {
            loop.exec();
            finished = reply->isFinished();
            const qint64 size = reply->header(QNetworkRequest::ContentLengthHeader).toLongLong();
            const bool taking = body != nullptr && statusOf(*reply) == 200;
            if (taking && reply->bytesAvailable() > 0 && body->write(reply->readAll()) < 0)
                throw Error(body->errorString());
            if (taking && std::max(size, body->pos()) > largestFile)
                throw Error(Hub::tr("The file is larger than the limit of 4 GB."));
            if (!m_progress(taking && size > 0 ? static_cast<int>(body->pos() * 1000 / size) : 0,
                            1000))
                throw Cancelled();
        }
        if (statusOf(*reply) >= 400)
            throw Error(Hub::tr("The server answered with status %1.").arg(statusOf(*reply)));
        if (reply->error() != QNetworkReply::NoError)
            throw Error(reply->errorString() + '.');
        return reply;
    }

    static int statusOf(const QNetworkReply& reply) {
        return reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
    }

    static bool isTheHub(const QUrl& url) {
        const QUrl hub(endpoint());
        return url.scheme() == hub.scheme() && url.authority() == hub.authority();
    }

    /// Follows redirects: for a `body` anywhere, and otherwise only within the hub.
    Reply follow(QUrl url, QIODevice* body) {
        for (int hop = 0; hop < mostRedirects; ++hop) {
            Reply reply = ask(url, body);
            const QUrl next = reply->attribute(QNetworkRequest::RedirectionTargetAttribute).toUrl();
            url = url.resolved(next);
            if (next.isEmpty() ||
                (body == nullptr && (reply->hasRawHeader("X-Linked-Etag") || !isTheHub(url))))
                return reply;
        }
        throw Error(Hub::tr("The server redirects without end."));
    }

    Description describe(const QUrl& url) {
        const Reply reply = follow(url, nullptr);
        const QString tag =
            reply->rawHeader(reply->hasRawHeader("X-Linked-Etag") ? "X-Linked-Etag" : "ETag");
        Description file{reply->rawHeader("X-Repo-Commit"), tag.section('"', 1, 1)};
        if (!isDigest(file.commit) || !isDigest(file.digest))
            throw Error(Hub::tr("The server gave no checksum for %1.").arg(url.fileName()));
        return file;
    }

    void save(const QUrl& url, const QString& digest, const QString& blob) {
        QTemporaryFile partial(blob + ".XXXXXX.incomplete");
        if (!partial.open())
            throw Error(blob + ": " + partial.errorString());
        follow(url, &partial);
        QCryptographicHash hash(digest.size() == 64 ? QCryptographicHash::Sha256
                                                    : QCryptographicHash::Sha1);
        if (digest.size() == 40)
            hash.addData("blob " + QByteArray::number(partial.size()) + '\0');
        if (!partial.seek(0) || !hash.addData(&partial) ||
            hash.result().toHex() != digest.toLatin1())
            throw Error(Hub::tr("%1 arrived damaged.").arg(url.fileName()));
        partial.setPermissions(QFile::ReadOwner | QFile::WriteOwner | QFile::ReadGroup |
                               QFile::ReadOther);
        std::filesystem::rename(toPath(partial.fileName()), toPath(blob));
        partial.setAutoRemove(false);
    }

    QString m_repository;
    const Progress& m_progress;
    QNetworkAccessManager m_network;
};

} // namespace

std::optional<Published> Hub::find(const QString& repository) {
    for (const Published& weights : publishedWeights())
        if (weights.repository == repository.toStdString())
            return weights;
    return std::nullopt;
}

bool Hub::holdsWeights(const QString& folder) {
    return std::ranges::all_of(
        publishedFiles, [&](const char* name) { return QFileInfo(folder + '/' + name).isFile(); });
}

QString Hub::folder(const QString& repository) {
    const QString cache = cacheOf(repository);
    for (const QString& folder :
         {ownFolderOf(repository), cache + "/snapshots/" + firstLineOf(cache + "/refs/main")})
        if (holdsWeights(folder))
            return folder;
    return {};
}

std::optional<QString> Hub::fetch(const QString& repository, const Progress& progress) {
    try {
        if (folder(repository).isEmpty() && switchedOn({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}))
            throw Error(tr("HF_HUB_OFFLINE is set."));
        if (folder(repository).isEmpty())
            Download(repository, progress).run();
        return folder(repository);
    } catch (const Cancelled&) {
        return std::nullopt;
    } catch (const Error& error) {
        throw Error(tr("The weights %1 could not be downloaded. %2\nPut these two files into %3, "
                       "or train from scratch:\n%4\n%5")
                        .arg(repository, messageOf(error), ownFolderOf(repository),
                             addressOf(repository, "main", publishedFiles[0]),
                             addressOf(repository, "main", publishedFiles[1])));
    }
}

QString Hub::terms(const Published& weights) {
    const QString repository = QString::fromStdString(weights.repository);
    QStringList sentences;
    if (folder(repository).isEmpty())
        sentences.append(tr("This downloads %1 (about %2 MB) from %3, once.")
                             .arg(repository)
                             .arg(weights.megabytes)
                             .arg(QUrl(endpoint()).host()));
    if (weights.academic)
        sentences.append(
            tr("These weights were trained on Objects365, which is for academic use only."));
    return sentences.join(' ');
}

} // namespace fvrt
