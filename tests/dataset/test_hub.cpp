#include "dataset/jobs/hub.h"
#include "tests/support/sandbox.h"

#include <QCryptographicHash>
#include <QTcpServer>
#include <QTcpSocket>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr const char* repository = "PekingU/rtdetr_r18vd";
constexpr const char* commit = "0123456789012345678901234567890123456789";

/// Answers each request with what `answer` makes of its method and path.
class Server : public QTcpServer {
public:
    explicit Server(const std::function<QByteArray(const QByteArray&)>& answer) {
        listen(QHostAddress::LocalHost);
        connect(this, &QTcpServer::newConnection, this, [this, answer] {
            QTcpSocket* socket = nextPendingConnection();
            connect(socket, &QTcpSocket::readyRead, this, [this, answer, socket] {
                const QByteArray request = socket->readAll();
                heard += request;
                const QByteArray whole = answer(request.split(' ').value(1));
                socket->write(request.startsWith("HEAD") ? whole.left(whole.indexOf("\r\n\r\n") + 4)
                                                         : whole);
                socket->disconnectFromHost();
            });
        });
    }

    QByteArray address() const { return "http://127.0.0.1:" + QByteArray::number(serverPort()); }

    QByteArray heard;
};

QByteArray response(int status, const QByteArray& headers, const QByteArray& body = {}) {
    return "HTTP/1.1 " + QByteArray::number(status) +
           " X\r\nConnection: close\r\nContent-Length: " + QByteArray::number(body.size()) +
           "\r\n" + headers + "\r\n" + body;
}

/// Like huggingface.co: a small file behind a redirect within the hub, a large one on another host.
struct MockHub {
    MockHub() {
        qputenv("HF_ENDPOINT", hub.address() + '/');
        qputenv("HF_HOME", home.path().toUtf8());
        qputenv("HF_TOKEN", "hf_secret");
        qputenv("no_proxy", "127.0.0.1");
        for (const char* name :
             {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})
            qunsetenv(name);
    }

    QString fetch() const {
        return Hub::fetch(repository, [](int, int) { return true; }).value_or("cancelled");
    }

    Sandbox home;
    QByteArray weights = QByteArray(300000, 'w');
    QByteArray digest = QCryptographicHash::hash(weights, QCryptographicHash::Sha256).toHex();
    Server storage{[this](const QByteArray&) { return response(200, {}, weights); }};
    Server hub{[this](const QByteArray& path) {
        const QByteArray version = QByteArray("X-Repo-Commit: ") + commit + "\r\n";
        if (path.endsWith("model.safetensors"))
            return response(302, version + "X-Linked-Etag: \"" + digest +
                                     "\"\r\nLocation: " + storage.address() + "/x\r\n");
        if (path.endsWith("config.json"))
            return response(307, "Location: /moved\r\n");
        // The digest is what `git hash-object` gives for the two braces.
        return response(200, version + "ETag: W/\"9e26dfeeb6e641a33dae4961196235bdb965b21b\"\r\n",
                        "{}");
    }};
};

} // namespace

class TestHub : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void weightsLandInTheClientsCacheOnce() {
        MockHub mock;
        QVERIFY(
            Hub::terms(*Hub::find(repository)).startsWith("This downloads PekingU/rtdetr_r18vd"));
        const QString cache = "hub/models--PekingU--rtdetr_r18vd/";
        QCOMPARE(mock.fetch(), mock.home.path(cache + "snapshots/" + commit));
        QCOMPARE(mock.home.read(cache + "refs/main"), commit);
        QCOMPARE(mock.home.read(cache + "snapshots/" + commit + "/config.json"), "{}");
        QCOMPARE(mock.home.read(cache + "blobs/" + mock.digest), mock.weights);
        QVERIFY(mock.hub.heard.contains("Bearer hf_secret"));
        QVERIFY(mock.storage.heard.startsWith("GET") && !mock.storage.heard.contains("hf_secret"));

        mock.hub.heard.clear();
        QVERIFY(Hub::holdsWeights(mock.fetch()));
        QCOMPARE(mock.hub.heard, "");
        QCOMPARE(Hub::terms(*Hub::find(repository)), "");
        QVERIFY(
            Hub::terms(*Hub::find("PekingU/rtdetr_r18vd_coco_o365")).contains("academic use only"));
    }

    void aDamagedOrCancelledDownloadLeavesNoWeights() {
        MockHub mock;
        QVERIFY(!Hub::fetch(repository, [&](int, int) { return mock.storage.heard.isEmpty(); }));
        mock.weights[7] = 'x';
        QVERIFY(failureOf([&] { mock.fetch(); }).contains("model.safetensors arrived damaged"));
        QCOMPARE(Hub::folder(repository), "");
        QCOMPARE(QDir(mock.home.path("hub/models--PekingU--rtdetr_r18vd/blobs"))
                     .entryList(QDir::Files)
                     .size(),
                 1);
        mock.digest = "../../elsewhere";
        QVERIFY(failureOf([&] { mock.fetch(); }).contains("no checksum"));
    }

    void offlineItSaysWhichFilesToPutWhere() {
        MockHub mock;
        qputenv("HF_HUB_OFFLINE", "1");
        const QString message = failureOf([&] { mock.fetch(); });
        QCOMPARE(mock.hub.heard, "");
        QVERIFY(message.endsWith("/PekingU/rtdetr_r18vd/resolve/main/model.safetensors"));
        const QString folder = message.section("files into ", 1).section(", or train", 0, 0);
        QVERIFY(QDir().mkpath(folder));
        for (const char* name : publishedFiles)
            QVERIFY(QFile(folder + '/' + name).open(QIODevice::WriteOnly));
        QCOMPARE(mock.fetch(), folder);
    }
};

QTEST_GUILESS_MAIN(TestHub)
#include "test_hub.moc"
