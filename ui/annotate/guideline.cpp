#include "ui/annotate/guideline.h"

#include "dataset/demo/scene.h"
#include "ui/annotate/box_painter.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QScrollArea>

namespace fvrt {
namespace {

constexpr QSize exampleSize(150, 104);

struct Thing {
    QString kind; ///< a fruit, or "leaf"
    QPointF centre;
    double radius = 30;
    double turn = 0;
};

struct Example {
    QList<QRectF> boxes;
    bool occluded = false;
};

struct Rule {
    QString title;
    QString text;
    QList<Thing> things;
    Example right;
    Example wrong;
    bool blurred = false;
};

QPixmap drawExample(const Rule& rule, const Example& example) {
    constexpr int fineness = 2;
    QImage picture(exampleSize * fineness, QImage::Format_RGB32);
    picture.fill(QColor(30, 52, 38));
    for (const Thing& thing : rule.things) {
        QPainter painter(&picture);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.translate(thing.centre * fineness);
        painter.rotate(thing.turn);
        painter.scale(thing.radius * fineness, thing.radius * fineness);
        if (thing.kind == "leaf")
            paintLeaf(painter, QColor(66, 142, 72));
        else
            paintFruit(painter, thing.kind);
    }
    if (rule.blurred)
        picture = picture.scaledToWidth(9, Qt::SmoothTransformation)
                      .scaled(picture.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    picture.setDevicePixelRatio(fineness);
    QPainter painter(&picture);
    for (const QRectF& box : example.boxes)
        paintBox(painter, box, {QColor(110, 215, 255), example.occluded});
    painter.end();
    return QPixmap::fromImage(picture);
}

QList<Rule> rules() {
    return {
        {Guideline::tr("Fit the box tightly"),
         Guideline::tr("Each edge touches the outline: all of the object is inside, with as little "
                       "background "
                       "as possible. Every object gets its own box."),
         {{"pear", {75, 53}, 34}},
         {{{47, 13, 56, 78}}},
         {{{22, 5, 112, 94}}}},
        {Guideline::tr("Partly hidden: box what you see"),
         Guideline::tr(
             "When something covers part of an object, draw around the part that shows, keeping as "
             "much of its shape as you can."),
         {{"orange", {68, 52}, 32}, {"leaf", {104, 52}, 50}},
         {{{36, 22, 50, 60}}},
         {{{36, 3, 92, 98}}}},
        {Guideline::tr("Shape still clear: box it and flag it"),
         Guideline::tr(
             "If you can tell where the hidden outline runs, you may follow it. Then press O, so "
             "that the box is flagged as occluded."),
         {{"apple", {75, 52}, 34}, {"leaf", {90, 70}, 40, 55}},
         {{{41, 20, 68, 65}}, true},
         {{{41, 20, 68, 65}}}},
        {Guideline::tr("Mostly hidden: leave it out"),
         Guideline::tr(
             "If too little shows to be sure of the class or the outline, draw nothing. A guess "
             "teaches the model noise."),
         {{"plum", {75, 50}, 32}, {"leaf", {62, 52}, 48, -12}, {"leaf", {90, 62}, 44, 48}},
         {},
         {{{51, 22, 48, 56}}}},
        {Guideline::tr("At the border: only the visible part"),
         Guideline::tr(
             "Box a cut-off object up to the image's edge if you can recognise it. Skip a sliver "
             "that could be anything. Being cut off is not occlusion."),
         {{"lemon", {138, 50}, 36, 90}, {"orange", {-22, 56}, 32}},
         {{{98, 22, 51, 56}}},
         {{{98, 22, 51, 56}, {1, 34, 10, 44}}}},
        {Guideline::tr("Not sure what it is: leave it out"),
         Guideline::tr("Blur, poor light or a lack of telling features can make the class a guess. "
                       "Label only "
                       "what you can name with confidence."),
         {{"orange", {75, 52}, 24}},
         {},
         {{{46, 24, 58, 56}}},
         true}};
}

QLayout* exampleColumn(const Rule& rule, const Example& example, const QString& caption) {
    QLabel* picture = label();
    picture->setPixmap(drawExample(rule, example));
    picture->setAccessibleName(caption);
    QVBoxLayout* layout = column({picture, label(caption, "muted")});
    layout->setSpacing(3);
    return layout;
}

} // namespace

Guideline::Guideline(QWidget* parent) : QDialog(parent) {
    setWindowTitle(tr("Annotation guideline"));
    auto* grid = new QGridLayout;
    grid->setSpacing(10);
    int number = 0;
    for (const Rule& rule : rules()) {
        QVBoxLayout* content =
            column({label(QString("%1. %2").arg(number + 1).arg(rule.title), "heading"),
                    row({exampleColumn(rule, rule.right, tr("✓ Right")),
                         exampleColumn(rule, rule.wrong, tr("✗ Wrong")), Stretch()}),
                    paragraph(rule.text, ""), Stretch()},
                   12);
        grid->addWidget(wrapped(content, "card"), number / 3, number % 3);
        ++number;
    }
    auto* scroller = new QScrollArea;
    scroller->setWidgetResizable(true);
    scroller->setWidget(wrapped(column(
        {grid, paragraph(tr("These are the rules that the FV40 dataset was labelled by. Cut, "
                            "peeled, damaged and cooked produce counts as its class. Another "
                            "annotator checks each image, and a senior inspects it last."))},
        14)));
    setLayout(column({scroller}));
    resize(1080, 560);
}

} // namespace fvrt
