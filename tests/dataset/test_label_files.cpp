// Pascal VOC, CreateML, COCO, CVAT and labelme, as people save them.
#include "dataset/formats/text_file.h"
#include "tests/support/sandbox.h"

#include <QRandomGenerator>
#include <QStringEncoder>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr Box left{20, 10, 80, 50};

QByteArray vocOf(const QByteArray& objects,
                 const QByteArray& size = "<width>200</width><height>100</height>") {
    return "<annotation><size>" + size + "</size>" + objects + "</annotation>";
}

QByteArray objectOf(const QByteArray& name, const Box& box = left) {
    return "<object><name>" + name + "</name>" +
           QString("<bndbox><xmin>%1</xmin><ymin>%2</ymin><xmax>%3</xmax><ymax>%4</ymax></bndbox></"
                   "object>")
               .arg(box.x1)
               .arg(box.y1)
               .arg(box.x2)
               .arg(box.y2)
               .toUtf8();
}

struct Folder : Sandbox {
    explicit Folder(const QMap<QString, QByteArray>& files = {},
                    const QStringList& images = {"a.png"}) {
        for (const QString& image : images)
            addImage(image);
        for (const auto& [name, bytes] : files.asKeyValueRange())
            write(name, bytes);
    }

    ImageEntry entry(const QString& image = "a.png") const {
        Project project(path());
        return project.reload(project.indexOf(image));
    }

    QString problems() const {
        Project project(path());
        project.indexAll();
        QStringList lines;
        for (const Problem& problem : project.problems())
            lines.append(problem.file + ": " + problem.message);
        return lines.join('\n');
    }
};

bool holdsOnly(const ImageEntry& image, const QString& label, const Box& box = left) {
    return image.usable() && sameInFile(image.boxes, {{{}, label, box}}, image.size);
}

void change(Project& project, const std::function<void(LabelBoxes&)>& how) {
    LabelBoxes after = project.reload(0).boxes;
    how(after);
    project.edit(0, BoxChange::between(project.image(0).boxes, after), "A");
}

QByteArray withOrientation(const QByteArray& png, char value) {
    const QByteArray chunk =
        "eXIf" + QByteArray::fromHex("4d4d002a00000008000101120003000000010000000000000000")
                     .replace(19, 1, QByteArray(1, value));
    quint32 crc = 0xFFFFFFFF;
    for (const char byte : chunk) {
        crc ^= static_cast<quint8>(byte);
        for (int bit = 0; bit < 8; ++bit)
            crc = crc >> 1 ^ (crc % 2 == 1 ? 0xEDB88320 : 0);
    }
    return QByteArray(png).insert(
        33, QByteArray::fromHex("0000001a") + chunk +
                QByteArray::fromHex(QByteArray::number(~crc, 16).rightJustified(8, '0')));
}

} // namespace

class TestLabelFiles : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void theSameBoxInEveryFormat_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("bytes");
        const auto row = [](const char* tag, const char* name, const QByteArray& bytes) {
            QTest::newRow(tag) << name << bytes;
        };
        const QByteArray voc = vocOf(objectOf("果"));
        const auto utf16 = [](const QByteArray& text) -> QByteArray {
            return QStringEncoder(QStringEncoder::Utf16LE,
                                  QStringEncoder::Flag::WriteBom)(QString::fromUtf8(text));
        };
        row("voc", "a.xml", voc);
        row("bom", "a.xml", "\xEF\xBB\xBF" + voc);
        row("utf-16", "a.xml", utf16("<?xml version='1.0' encoding='UTF-16'?>" + voc));
        row("gbk", "a.xml", "<?xml version='1.0' encoding='GBK'?>" + vocOf(objectOf("\xB9\xFB")));
        row("blank line first", "a.xml", "\r\n<?xml version='1.0'?>" + voc);
        row("cdata and parts", "a.xml",
            vocOf(
                objectOf(" <![CDATA[果]]>\n").replace("</name>", "</name><part><bndbox/></part>")));
        row("commas", "a.xml", QByteArray(voc).replace(">20<", "> 20,0 <"));
        row("capitals", "A.XML", voc);
        row("two suffixes", "a.png.xml", voc);
        const QByteArray createMl =
            R"([{"image": "a.png", "annotations": [{"label": "果", "coordinates": {"x": 50, "y": 30, "width": 60, "height": 40}}]}])";
        row("createml", "a.json", createMl);
        row("createml for a folder", "_annotations.createml.json", utf16(createMl));
        row("coco", "annotations/train.json",
            R"({"annotations": [{"image_id": "7", "category_id": 2.0, "segmentation": [[20, 10, 80, 10, 40, 50]]}],
            "images": [{"id": 7, "file_name": "D:\\old\\A.JPG"}], "categories": [{"id": 2, "name": "果"}]})");
        row("cvat", "annotations.xml",
            R"(<annotations><image name="a"><box label="果" xtl="30" ytl="0" xbr="70" ybr="60" rotation="90"/></image></annotations>)");
        row("labelme", "a.json",
            R"({"shapes": [{"label": "果", "points": [[80, 50], [20, 10]], "shape_type": "rectangle"}], "imagePath": "b.png"})");
        row("labelme group", "a.json",
            R"({"shapes": [{"label": "果", "group_id": 1, "points": [[20, 10], [30, 10], [30, 20]]},
            {"label": "果", "group_id": 1, "points": [[70, 40], [80, 40], [80, 50]]}]})");
    }
    void theSameBoxInEveryFormat() {
        QFETCH(QString, name);
        QFETCH(QByteArray, bytes);
        const Folder folder({{name, bytes}});
        QCOMPARE(folder.problems(), "");
        QVERIFY(holdsOnly(folder.entry(), "果"));
        QCOMPARE(folder.snapshot().size(), 2);
    }

    void oneBadRecordDoesNotHideTheRest_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("bytes");
        QTest::newRow("no name") << "a.xml" << vocOf(objectOf("") + objectOf("fig"));
        QTest::newRow("no box") << "a.xml"
                                << vocOf("<object><name>x</name></object>" + objectOf("fig"));
        QTest::newRow("fractions")
            << "a.xml" << vocOf(objectOf("x", {0.1, 0.1, 0.5, 0.5}) + objectOf("fig"));
        QTest::newRow("cut short") << "a.xml" << vocOf(objectOf("fig") + objectOf("x")).chopped(40);
        QTest::newRow("too deep") << "a.xml"
                                  << vocOf(objectOf("fig") + QByteArray("<a>").repeated(100000));
        QTest::newRow("createml")
            << "a.json"
            << QByteArray(
                   R"([3, {"image": "a.png", "annotations": [null, {"label": "fig", "coordinates": {"x": 50, "y": 30, "width": 60, "height": 40}}]}])");
        QTest::newRow("coco")
            << "c.json"
            << QByteArray(
                   R"({"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "fig"}], "annotations":
            [{"image_id": 1, "category_id": 1, "bbox": [1, null]}, {"image_id": 1, "category_id": 1, "bbox": [20, 10, 60, 40]}]})");
    }
    void oneBadRecordDoesNotHideTheRest() {
        QFETCH(QString, name);
        QFETCH(QByteArray, bytes);
        const Folder folder({{name, bytes}});
        QVERIFY(folder.problems().startsWith(name));
        Project project(folder.path());
        QVERIFY(!project.reload(0).usable());
        project.mark(0, Mark::Verified, "A");
        QVERIFY(holdsOnly(folder.entry(), "fig"));
        QVERIFY(folder.snapshot().values().contains(bytes));
    }

    void editingOneBoxLeavesEverythingElse() {
        const Sandbox folder;
        folder.copyFrom(fixture("cases/voc-other-tool"));
        const QByteArray original = folder.read("a.xml");
        Project project(folder.path());
        QVERIFY(project.reload(0).boxes.at(0).occluded);
        const LabelBoxes read = project.image(0).boxes;
        change(project, [](LabelBoxes& boxes) { boxes[1].box.x2 = 181; });
        QCOMPARE(folder.read("a.xml"), QByteArray(original).replace("180.0", "181"));
        change(project, [](LabelBoxes& boxes) { boxes.erase(boxes.begin()); });
        QVERIFY(!folder.read("a.xml").contains("peeled"));
        change(project, [&](LabelBoxes& boxes) { boxes = read; });
        QCOMPARE(folder.read("a.xml"), QByteArray(original).replace("180.0", "180"));

        const QByteArray shared =
            R"([{"image": "b.png", "verified": true, "annotations": []}, {"image": "a.png", "by": "x", "annotations": [{"label": "fig", "ripe": 1, "coordinates": {"x": 50, "y": 30, "width": 60, "height": 40}}]}])";
        const Folder other({{"a.json", shared}});
        Project second(other.path());
        QVERIFY(!second.reload(0).review.mark());
        change(second, [](LabelBoxes& boxes) { boxes[0].label = "date"; });
        QCOMPARE(other.read("a.json"), QByteArray(shared).replace("fig", "date"));
    }

    void flagsOutliveAToolThatDropsThem() {
        const Folder folder({{"a.xml", vocOf(objectOf("fig"))}});
        Project project(folder.path());
        change(project, [](LabelBoxes& boxes) { boxes[0].occluded = true; });
        QVERIFY(folder.read("a.xml").contains("</bndbox><occluded>1</occluded>"));
        const QByteArray saved = vocOf(objectOf("fig", left.shifted(2, 0)))
                                     .replace("<annotation>", "<annotation verified=\"yes\">");
        folder.write("a.xml", saved);
        QVERIFY(project.reload(0).boxes.at(0).occluded);
        QCOMPARE(project.reload(0).review.mark(), std::optional(Mark::Verified));
        QCOMPARE(folder.read("a.xml"), saved);
        folder.write("a.xml",
                     QByteArray(saved).replace("</name>", "</name><occluded>0</occluded>"));
        QVERIFY(!project.reload(0).boxes.at(0).occluded);
        change(project, [](LabelBoxes& boxes) { boxes[0].difficult = true; });
        QVERIFY(!folder.read("a.xml").contains("verified") && folder.entry().boxes.at(0).difficult);
    }

    void originalsAreNeverWritten() {
        const QByteArray labelme =
            R"({"shapes": [{"label": "fig", "points": [[20, 10], [80, 50]]}]})";
        const Folder folder({{"a.json", labelme}});
        Project project(folder.path());
        project.now([](Bookkeeper& books) { books.setSettings({Format::CreateMl}); });
        change(project, [](LabelBoxes& boxes) { boxes[0].label = "date"; });
        QCOMPARE(folder.read("a.json"), labelme);
        QCOMPARE(folder.entry().boxes.at(0).label, "date");
        QCOMPARE(folder.problems(), "");
    }

    void layoutsFindTheirLabels() {
        const QByteArray voc = vocOf(objectOf("fig"));
        const Folder pascal({{"Annotations/a.xml", voc}}, {"JPEGImages/a.png", "JPEGImages/b.png"});
        QVERIFY(holdsOnly(pascal.entry("JPEGImages/a.png"), "fig"));
        Project inner(pascal.path("JPEGImages"));
        addBox(inner, 1, "date", left);
        QVERIFY(pascal.read("Annotations/b.xml").contains("date"));

        const Folder odd({{"boxes/a.xml", voc},
                          {"gone.txt", "0 0.5 0.5 0.1 0.1"},
                          {"x.CR2", ""},
                          {"y.cr2", ""},
                          {"notes.json", "{"}});
        for (const char* said :
             {"boxes/a.xml: label files in this folder are not read", "gone.txt: no image",
              "CR2 files are not read; convert pictures to JPEG (skipped: 2)"})
            QVERIFY2(odd.problems().contains(said), qPrintable(odd.problems()));
        QCOMPARE(odd.problems().count('\n'), 2);

        const Folder both({{"a.xml", voc}, {"a.txt", ""}});
        QVERIFY(holdsOnly(both.entry(), "fig") && both.problems().contains("a.txt: not used"));
    }

    void labelsThatCannotBePlacedAreReported_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("said");
        const QByteArray box = R"("annotations":[{"image_id":1,"category_id":1,"bbox":[1,1,9,9]}],
                                  "categories":[{"id":1,"name":"fig"}]})";
        QTest::newRow("one id twice")
            << "all.json"
            << R"({"images":[{"id":1,"file_name":"a.png"},{"id":1,"file_name":"b.png"}],)" + box
            << "same id";
        QTest::newRow("named after an image")
            << "a.json"
            << R"({"images":[{"id":1,"file_name":"b.png"},{"id":2,"file_name":"c.png"}],)" + box
            << "entries for others";
        QTest::newRow("wrapped") << "a.xml" << vocOf("<objects>" + objectOf("fig") + "</objects>")
                                 << "boxes outside";
    }

    void labelsThatCannotBePlacedAreReported() {
        QFETCH(QString, file);
        QFETCH(QByteArray, text);
        QFETCH(QString, said);
        const Folder folder({{file, text}}, {"a.png", "b.png"});
        QVERIFY(folder.entry("a.png").boxes.empty() && folder.entry("b.png").boxes.empty());
        QVERIFY2(folder.problems().contains(said), qPrintable(folder.problems()));
    }

    void aFlatFileForNamesakesLocksThem() {
        const Folder folder({{"annotations/a.xml", vocOf(objectOf("fig"))}},
                            {"images/p/a.png", "images/q/a.png"});
        QVERIFY(folder.entry("images/p/a.png").lock.contains("several images have this name"));
    }

    void aCollectionCutShortKeepsItsBoxes() {
        const Folder folder({{"all.json", R"({"images":[{"id":1,"file_name":"a.png"}],
            "annotations":[{"image_id":1,"category_id":1,"bbox":[1,1,9,9]}],
            "categories":[{"id":1,"name":"fig"}]})"}});
        Project(folder.path()).mark(0, Mark::Verified, "A");
        folder.write("all.json", folder.read("all.json").left(70));
        Project project(folder.path());
        QVERIFY(project.reload(0).damaged && project.image(0).boxes.size() == 1);
    }

    void aStaleFileNeverReplacesTheWorkingOne() {
        const Folder folder({{"classes.txt", "fig\n"}, {"a.txt", "0 0.5 0.5 0.2 0.2\n"}});
        Project project(folder.path());
        addBox(project, 0, "fig", left);
        folder.write("a.xml", vocOf(objectOf("date")));
        folder.write("a.txt", folder.read("a.txt") + "0 0.8 0.8 0.1 0.1\n");
        QCOMPARE(project.reload(0).boxes.size(), 3);
    }

    void aSaveFolderMirrorsSubfolders() {
        const Folder folder({{"p/1.txt", "0 0.5 0.5 0.1 0.1"}}, {"p/1.png", "q/1.png", "q/2.png"});
        const Folder labels({{"2.txt", "1 0.25 0.3 0.3 0.4\n"}, {"names", "fig\ndate\n"}}, {});
        {
            Project project(folder.path(), Access::ReadWrite,
                            {labels.path("names"), {folder.path(), labels.path()}});
            QCOMPARE(project.reload(0).status(), Status::Unlabelled);
            addBox(project, 0, "date", left);
            addBox(project, 1, "kiwi", left);
        }
        QVERIFY(labels.read("p/1.txt").startsWith("1 ") && labels.read("q/1.txt").startsWith("2 "));
        QCOMPARE(labels.read("q/classes.txt"), "fig\ndate\nkiwi\n");
        QVERIFY(holdsOnly(folder.entry("q/2.png"), "date"));
        QDir(labels.path()).removeRecursively();
        QVERIFY(folder.entry("p/1.png").lock.contains("is missing") &&
                !folder.entry("p/1.png").boxes.empty());
    }

    void everyOrientationTurnsPixelsAndBoxesAlike() {
        QImage stored(200, 100, QImage::Format_RGB32);
        stored.fill(Qt::white);
        const Box dark{150, 10, 190, 30};
        for (int y = 10; y < 30; ++y)
            std::fill_n(reinterpret_cast<QRgb*>(stored.scanLine(y)) + 150, 40, qRgb(0, 0, 0));
        const Folder folder({{"a.xml", vocOf(objectOf("fig", dark))}}, {});
        stored.save(folder.path("plain"), "png");
        // EXIF's values 1 to 8, as where the dark patch then lies.
        const std::array<Box, 8> places{{dark,
                                         {10, 10, 50, 30},
                                         {10, 70, 50, 90},
                                         {150, 70, 190, 90},
                                         {10, 150, 30, 190},
                                         {70, 150, 90, 190},
                                         {70, 10, 90, 50},
                                         {10, 10, 30, 50}}};
        for (char value = 1; value <= 8; ++value) {
            folder.write("a.png", withOrientation(folder.read("plain"), value));
            const Box& place = places[value - 1];
            QCOMPARE(ImageReader::info(folder.path("a.png")).upright(dark), place);
            QCOMPARE(
                ImageReader::read(folder.path("a.png")).pixel(place.centreX(), place.centreY()),
                qRgb(0, 0, 0));
            if (value > 4)
                QVERIFY(holdsOnly(folder.entry(), "fig", place) &&
                        folder.problems().contains("turned upright"));
        }
    }

    void aPhonesHeicOpensUpright() {
        const QImage image = ImageReader::read(fixture("fixtures/phone/turned.heic"));
        QCOMPARE(ImageReader::size(fixture("fixtures/phone/turned.heic")), QSize(100, 200));
        QCOMPARE(image.size(), QSize(100, 200));
        QVERIFY(qGray(image.pixel(80, 170)) + 100 < qGray(image.pixel(20, 30)));
    }

    void anyBoxesReadBackFromEveryFormat() {
        const Folder folder;
        const ImageInfo image = ImageReader::info(folder.path("a.png"));
        const QStringList names{"a  b", "<&\"'>", "]]>", "\\n", "果 🍎", "0"};
        QRandomGenerator random(4);
        for (int trial = 0; trial < 90; ++trial) {
            const Format format = formats[trial % 3];
            Draft draft{{}, random.bounded(2) == 0};
            for (int i = random.bounded(5); i > 0; --i)
                draft.boxes.push_back(
                    {newBoxId(),
                     names[random.bounded(names.size())],
                     toThousandths(left.shifted(random.bounded(100.0), random.bounded(50))),
                     random.bounded(2) == 0,
                     {},
                     random.bounded(2) == 0});
            const QString path = folder.path("a" + formatSuffix(format));
            writeFile(path, labelBytes(format, path, image, names, draft)); // over the last trial's
            const FileLabels read =
                readLabels(format, path, image, names).value_or(FileLabels{.damaged = true});
            QVERIFY(!read.damaged && read.remarks.isEmpty());
            QVERIFY(sameInFile(read.boxes, draft.boxes, image.size,
                               {format == Format::Voc, format == Format::Voc}));
            QCOMPARE(read.verified.value_or(draft.verified), draft.verified);
        }
    }
};

QTEST_GUILESS_MAIN(TestLabelFiles)
#include "test_label_files.moc"
