#include "dataset/formats/cvat.h"

#include "dataset/formats/xml_tree.h"

#include <QRegularExpression>
#include <QtMath>

#include <cmath>

namespace fvrt {
namespace {

/// The upright box around a shape; nothing for one that has no area.
std::optional<Box> boxOf(const XmlNode& shape) {
    const auto value = [&](QStringView name) { return numberIn(shape.attribute(name)); };
    Box box;
    if (shape.is(u"box")) {
        box = {value(u"xtl"), value(u"ytl"), value(u"xbr"), value(u"ybr")};
    } else if (shape.is(u"ellipse")) {
        box = Box::fromCentre(value(u"cx"), value(u"cy"), 2 * value(u"rx"), 2 * value(u"ry"));
    } else if (shape.is(u"mask")) {
        box = Box{0, 0, value(u"width"), value(u"height")}.shifted(value(u"left"), value(u"top"));
    } else if (shape.is(u"polygon")) {
        static const QRegularExpression separators("[,;]");
        QList<double> numbers;
        for (const QString& number :
             shape.attribute(u"points").split(separators, Qt::SkipEmptyParts))
            numbers.append(numberIn(number));
        box = boundsOf(numbers);
    } else {
        return std::nullopt;
    }
    const double turn = qDegreesToRadians(value(u"rotation"));
    if (!std::isfinite(turn) || turn == 0)
        return box;
    const auto reach = [&](double along, double across) {
        const double a = along * std::cos(turn);
        const double b = across * std::sin(turn);
        return shape.is(u"ellipse") ? std::hypot(a, b) : std::abs(a) + std::abs(b);
    };
    return Box::fromCentre(box.centreX(), box.centreY(), reach(box.width(), box.height()),
                           reach(box.height(), box.width()));
}

bool isDifficult(const XmlNode& shape) {
    return std::ranges::any_of(shape.children, [](const XmlNode& child) {
        return child.attribute(u"name") == "difficult" && flagIn(child.text());
    });
}

Collection::Image imageOf(const XmlNode& image) {
    FileLabels labels{
        .stated = {true, true},
        .size = {image.attribute(u"width").toInt(), image.attribute(u"height").toInt()}};
    if (labels.size.isNull())
        labels.size = {};
    if (!image.closed)
        labels.reject(Cvat::tr("the file ends inside this image's entry"));
    int position = 0;
    for (const XmlNode& shape : image.children) {
        if (shape.kind != XmlNode::Kind::Element || shape.is(u"tag"))
            continue;
        if (const std::optional<Box> box = boxOf(shape))
            labels.add(position, shape.attribute(u"label"), *box,
                       flagIn(shape.attribute(u"occluded")), isDifficult(shape));
        else
            labels.remark(Cvat::tr("shapes of the kind “%1” have no box, and were left out")
                              .arg(shape.content));
        ++position;
    }
    return {image.attribute(u"name").replace('\\', '/'), labels};
}

XmlNode metaOf(const QStringList& classes, size_t images) {
    using X = XmlNode;
    const X difficult =
        X::element("attribute", {X::leaf("name", "difficult"), X::leaf("mutable", "False"),
                                 X::leaf("input_type", "checkbox"),
                                 X::leaf("default_value", "false"), X::leaf("values", "false")});
    X labels = X::element("labels");
    for (const QString& name : classes)
        labels.append(
            X::element("label", {X::leaf("name", name), X::element("attributes", {difficult})}));
    return X::element("meta", {X::element("task", {X::leaf("size", QString::number(images)),
                                                   X::leaf("mode", "annotation"), labels})});
}

XmlNode shapeOf(const LabelBox& label) {
    const auto spelt = [](double value) { return QString::number(value, 'f', 3); };
    XmlNode shape = XmlNode::element("box");
    shape.attributes = {{"label", label.label},
                        {"source", label.model.isEmpty() ? "manual" : "auto"},
                        {"occluded", label.occluded ? "1" : "0"},
                        {"xtl", spelt(label.box.x1)},
                        {"ytl", spelt(label.box.y1)},
                        {"xbr", spelt(label.box.x2)},
                        {"ybr", spelt(label.box.y2)},
                        {"z_order", "0"}};
    if (label.difficult) {
        shape.append(XmlNode::leaf("attribute", "true"));
        shape.children.back().setAttribute("name", "difficult");
    }
    return shape;
}

} // namespace

std::optional<Collection> Cvat::read(const QByteArray& bytes) {
    Collection collection;
    bool tracks = false;
    const XmlDocument document = XmlDocument::parse(bytes, [&](const XmlNode& node) {
        if (node.is(u"image"))
            collection.images.push_back(imageOf(node));
        tracks = tracks || node.is(u"track");
        for (const QStringView owner : {u"task", u"job", u"project"})
            for (const XmlNode& label : node[owner][u"labels"].children)
                if (!label[u"name"].text().isEmpty())
                    collection.classes.append(label[u"name"].text());
    });
    if (!document.root.is(u"annotations"))
        return std::nullopt;
    if (!document.fault.isEmpty())
        collection.remarks.append(document.fault);
    if (tracks)
        collection.remarks.append(tr("video tracks are not read; export as “CVAT for images”"));
    return collection;
}

QByteArray Cvat::write(const std::vector<CocoImage>& images, const QStringList& classes) {
    QByteArray text = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<annotations>\n";
    const auto add = [&](XmlNode node) {
        text += "  " + node.indent("  ", 1).toText().toUtf8() + '\n';
    };
    add(XmlNode::leaf("version", "1.1"));
    add(metaOf(classes, images.size()));
    int frame = 0;
    for (const CocoImage& image : images) {
        XmlNode node = XmlNode::element("image");
        node.attributes = {{"id", QString::number(frame++)},
                           {"name", image.file},
                           {"width", QString::number(image.size.width())},
                           {"height", QString::number(image.size.height())}};
        for (const LabelBox& label : image.boxes)
            node.append(shapeOf(label));
        add(std::move(node));
    }
    return text + "</annotations>\n";
}

} // namespace fvrt
