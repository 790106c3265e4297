#include "dataset/formats/text_file.h"
#include "dataset/formats/yolo.h"
#include "dataset/images/image_reader.h"
#include "tests/support/sandbox.h"

#include <QRandomGenerator>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr QSize imageSize(200, 100);

QStringList twoNames() {
    return {"apple", "pear"};
}

} // namespace

class TestFormats : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void writesLabelImgsBytes() {
        QCOMPARE(YoloFile().rewritten({{"a", "pear", {10, 20, 100, 60}}}, twoNames(), {100, 80}),
                 "1 0.550000 0.500000 0.900000 0.500000\n");
        QCOMPARE(YoloFile().rewritten({}, twoNames(), {100, 80}), "");
    }

    void rowsAsPeopleWriteThem_data() {
        QTest::addColumn<QString>("row");
        for (const char* row : {"1 0.25 0.3 0.3 0.4", "1.0\t.25  3e-1 0.3 0.4 ",
                                "1 0,25 0,3 0,3 0,4", "1,0.25,0.3,0.3,0.4", "1;0,25;0,3;0,3;0,4",
                                "# note\n1 0.25 0.3 0.3 0.4 0.9", "1 0.1 0.1 0.4 0.1 0.2 0.5"})
            QTest::newRow(row) << row;
    }
    void rowsAsPeopleWriteThem() {
        QFETCH(QString, row);
        const YoloFile file(row, twoNames(), imageSize);
        QVERIFY(!file.labels().damaged);
        QVERIFY(file.labels().boxes == LabelBoxes({{{}, "pear", {20, 10, 80, 50}}}));
    }

    void aBadRowDoesNotHideTheRest_data() {
        QTest::addColumn<QString>("row");
        for (const char* row :
             {"0 0.5 0.5", "apple 0.5 0.5 0.1 0.1", "-1 0.5 0.5 0.1 0.1", "0 nan 0.5 0.1 0.1",
              "0 50 30 60 40", "0 0.5 0.5 0 0.1", "0.5 0.5 0.5 0.1 0.1"})
            QTest::newRow(row) << row;
    }
    void aBadRowDoesNotHideTheRest() {
        QFETCH(QString, row);
        const YoloFile file("1 0.25 0.3 0.3 0.4\n" + row, twoNames(), imageSize);
        QVERIFY(file.labels().damaged);
        QCOMPARE(file.labels().boxes.size(), 1U);
        QVERIFY(file.labels().remarks.first().startsWith("line 2"));
    }

    void untouchedBoxesKeepTheirNumbers() {
        const YoloFile file("0 0.2500001234 0.3 0.3 0.4\n1 0.7 0.7 0.2 0.2", twoNames(), imageSize);
        LabelBoxes boxes = file.labels().boxes;
        boxes[1].box = {0, 0, 100, 50};
        QCOMPARE(file.rewritten(boxes, twoNames(), imageSize),
                 "0 0.2500001234 0.3 0.3 0.4\n1 0.250000 0.250000 0.500000 0.500000\n");
    }

    void anyBoxReadsBackAsWritten() {
        QRandomGenerator random(2);
        for (int trial = 0; trial < 500; ++trial) {
            const QSize size(random.bounded(2, 12000), random.bounded(2, 12000));
            const double x = random.bounded(size.width() - 1);
            const double y = random.bounded(size.height() - 1);
            const LabelBoxes boxes{
                {"a", "pear",
                 Box{x, y, x + random.bounded(1, 9000), y + random.bounded(1, 9000)}.clipped(
                     frameOf(size))}};
            const YoloFile file(YoloFile().rewritten(boxes, twoNames(), size), twoNames(), size);
            QVERIFY(sameInFile(file.labels().boxes, boxes, size));
            QCOMPARE(file.labels().remarks, QStringList());
        }
    }

    void addingAClassKeepsTheRestOfDataYaml_data() {
        QTest::addColumn<QByteArray>("names");
        QTest::newRow("flow") << QByteArray("names: ['apple', 'pear']");
        QTest::newRow("long flow") << QByteArray("names: [\n  apple,\n  pear\n]");
        QTest::newRow("list") << QByteArray("names:\n- apple\n- pear");
        QTest::newRow("map") << QByteArray("names:\n  1: pear\n# first\n  0: apple");
    }
    void addingAClassKeepsTheRestOfDataYaml() {
        QFETCH(QByteArray, names);
        const Sandbox sandbox;
        sandbox.write("data.yaml", "# mine\nnc: 2\n" + names + "\n\n# source\nurl: x\n");
        QCOMPARE(ClassFile::read(sandbox.path("data.yaml")), twoNames());
        const QStringList longer = twoNames() << R"(no: "#1" \1 果)";
        ClassFile::write(sandbox.path("data.yaml"), longer);
        QCOMPARE(ClassFile::read(sandbox.path("data.yaml")), longer);
        QVERIFY(sandbox.read("data.yaml").startsWith("# mine\nnc: 3\n"));
        QVERIFY(sandbox.read("data.yaml").endsWith("\n\n# source\nurl: x\n"));
    }

    void classListsKeepTheirLineNumbers() {
        const Sandbox sandbox;
        sandbox.write("classes.txt", "\napple\r\n\npear \n\n");
        QCOMPARE(ClassFile::read(sandbox.path("classes.txt")),
                 QStringList({"0", "apple", "2", "pear"}));
        sandbox.write("classes.txt", QByteArray("\xFF\xFEk\0\n\0\xF1\0", 8));
        QCOMPARE(ClassFile::read(sandbox.path("classes.txt")), QStringList({"k", "ñ"}));
        sandbox.write("classes.txt", "jalape\xF1o");
        QVERIFY(failureOf([&] { ClassFile::read(sandbox.path("classes.txt")); }).contains("UTF-8"));
    }

    void sortsLikeLabelImg() {
        const QStringList order{"9.jpg",    "img01.jpg", "img1.jpg",  "img1_2.jpg", "img1a.jpg",
                                "IMG2.jpg", "img10.jpg", "img-3.jpg", "img.jpg",    "sub/img0.jpg"};
        QStringList paths(order.rbegin(), order.rend());
        sortNaturally(paths);
        QCOMPARE(paths, order);
    }

    void pixelsAreUprightAndVisible() {
        const QString rotated = fixture("cases/exif-rotated/a.jpg");
        QCOMPARE(ImageReader::size(rotated), QSize(100, 200));
        const QImage reduced = ImageReader::readForNetwork(rotated, 64);
        QCOMPARE(reduced.size(), QSize(64, 64));
        QVERIFY(qGray(reduced.pixel(19, 48)) + 50 < qGray(reduced.pixel(50, 10)));
        const QImage dim = ImageReader::read(fixture("cases/grey16-cmyk/grey16.png"));
        QVERIFY(std::abs(qGray(dim.pixel(50, 30)) - qGray(dim.pixel(150, 80))) > 100);
    }

    void damagedImagesAreNamedAndTheRestOpens() {
        const Sandbox sandbox;
        sandbox.addScenes(2);
        sandbox.write("scene-2.jpg", sandbox.read("scene-2.jpg").chopped(9000));
        sandbox.write("empty.png", "");
        sandbox.write("page.jpg", "<html>");
        sandbox.write("._scene-1.jpg", "a Mac's resource fork");
        const Outcome checked = runFvrt({"check", sandbox.path()});
        QCOMPARE(checked.status, 1);
        for (const char* expected :
             {"scene-2.jpg: the image is cut short", "empty.png: the file is empty",
              "page.jpg: not a readable image", "Images: 4.", "Problems: 3."})
            QVERIFY2(checked.out.contains(expected), qPrintable(checked.out));
    }
};

QTEST_GUILESS_MAIN(TestFormats)
#include "test_formats.moc"
