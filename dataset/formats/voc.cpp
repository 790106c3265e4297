#include "dataset/formats/voc.h"

#include "dataset/formats/xml_tree.h"

#include <QDir>

#include <cmath>

namespace fvrt {
namespace {

Box boxOf(const XmlNode& object) {
    const XmlNode& corners = object[u"bndbox"];
    return {numberIn(corners[u"xmin"].text()), numberIn(corners[u"ymin"].text()),
            numberIn(corners[u"xmax"].text()), numberIn(corners[u"ymax"].text())};
}

bool holdsBox(const XmlNode& node) {
    return node.is(u"bndbox") || std::ranges::any_of(node.children, holdsBox);
}

FileLabels labelsOf(const XmlDocument& document, const ImageInfo& image) {
    const XmlNode& root = document.root;
    FileLabels labels{.verified = flagIn(root.attribute(u"verified"))};
    if (!document.fault.isEmpty())
        labels.reject(document.fault);
    const double width = numberIn(root[u"size"][u"width"].text());
    const double height = numberIn(root[u"size"][u"height"].text());
    if (std::abs(width) + std::abs(height) < 1e9 && root[u"size"].closed)
        labels.size = QSizeF(width, height).toSize();
    int position = 0;
    for (const XmlNode& object : root.children) {
        if (!object.is(u"object") && holdsBox(object))
            labels.reject(Voc::tr("it has boxes outside <annotation><object>"));
        if (!object.is(u"object") || !object.closed)
            continue;
        labels.stated.occluded |= object.has(u"occluded");
        labels.stated.difficult |= object.has(u"difficult");
        labels.add(position++, object[u"name"].text(), boxOf(object),
                   flagIn(object[u"occluded"].text()), flagIn(object[u"difficult"].text()));
    }
    labels.fitTo(image);
    return labels;
}

QString spelt(double value, QSize size) {
    const bool whole = std::abs(value - std::round(value)) <= fileTolerance(size);
    return QString::number(whole ? std::round(value) : value, 'g', 10);
}

QString spelt(bool flag) {
    return flag ? "1" : "0";
}

XmlNode newHeader(const ImageInfo& image, const QString& path) {
    using X = XmlNode;
    const QFileInfo file(path);
    const X size =
        X::element("size", {X::leaf("width", QString::number(image.size.width())),
                            X::leaf("height", QString::number(image.size.height())),
                            X::leaf("depth", ImageReader::isGrey(image.path) ? "1" : "3")});
    return X::element("annotation", {X::leaf("folder", file.dir().dirName()),
                                     X::leaf("filename", file.fileName()), X::leaf("path", path),
                                     X::element("source", {X::leaf("database", "Unknown")}), size,
                                     X::leaf("segmented", "0")})
        .indent("\t");
}

XmlNode newObject(const QString& indent) {
    using X = XmlNode;
    const X corners = X::element(
        "bndbox", {X::element("xmin"), X::element("ymin"), X::element("xmax"), X::element("ymax")});
    return X::element("object", {X::element("name"), X::leaf("pose", "Unspecified"),
                                 X::element("truncated"), X::leaf("difficult", "0"), corners})
        .indent(indent, 1);
}

void update(XmlNode& object, const LabelBox& label, QSize size) {
    if (object[u"name"].text() != label.label)
        object.set("name", label.label);
    const Box& box = label.box;
    const Box old = ordered(boxOf(object)).clipped(frameOf(size));
    // Swapped corners are left alone, or else all put right.
    const bool keeps = boxOf(object) == ordered(boxOf(object)) || sameInFile(old, box, size);
    for (const auto& [name, before, now] : {std::tuple{"xmin", old.x1, box.x1},
                                            {"ymin", old.y1, box.y1},
                                            {"xmax", old.x2, box.x2},
                                            {"ymax", old.y2, box.y2}}) {
        if (std::abs(before - now) <= fileTolerance(size) && keeps)
            continue;
        object.find(u"bndbox")->set(name, spelt(now, size));
    }
    const bool isNew = std::isnan(old.x1);
    if (object.has(u"truncated") && (isNew || cutByBorder(old, size) != cutByBorder(box, size)))
        object.set("truncated", spelt(cutByBorder(box, size)));
    for (const auto& [name, flag] :
         {std::pair{QString("difficult"), label.difficult}, {"occluded", label.occluded}})
        if (flagIn(object[name].text()) != flag)
            object.set(name, spelt(flag));
}

/// The objects take the places of the old ones, in their order.
void replaceObjects(XmlNode& root, std::vector<XmlNode> objects) {
    auto next = objects.begin();
    for (XmlNode& child : std::exchange(root.children, {})) {
        if (!child.is(u"object"))
            root.children.push_back(std::move(child));
        else if (next != objects.end())
            root.children.push_back(std::move(*next++));
        else if (!root.children.empty() && root.children.back().kind == XmlNode::Kind::Text)
            root.children.pop_back();
    }
    for (; next != objects.end(); ++next)
        root.append(std::move(*next));
}

} // namespace

std::optional<FileLabels> Voc::read(const QByteArray& bytes, const ImageInfo& image) {
    const XmlDocument document = XmlDocument::parse(bytes);
    if (!document.root.is(u"annotation") && document.fault.isEmpty() && !holdsBox(document.root))
        return std::nullopt;
    return labelsOf(document, image);
}

QString Voc::imageName(const QByteArray& bytes) {
    return XmlDocument::parse(bytes).root[u"filename"].text().replace('\\', '/').section('/', -1);
}

QByteArray Voc::rewritten(const QByteArray& bytes, const ImageInfo& image, const Draft& draft) {
    XmlDocument document = XmlDocument::parse(bytes);
    const FileLabels read = labelsOf(document, image);
    const QHash<int, QString> ids = draft.idsOf(read);
    Fragments own;
    Fragments& fragments = draft.fragments != nullptr ? *draft.fragments : own;
    int position = 0;
    for (const XmlNode& child : document.root.children)
        if (child.is(u"object") && ids.contains(position++))
            fragments.insert(ids[position - 1], child.toText());

    XmlNode& root = document.root;
    const auto strays = [](const XmlNode& child) {
        return !child.is(u"object") && holdsBox(child);
    };
    if (!root.closed || (!root.is(u"annotation") && !holdsBox(root)) ||
        std::ranges::any_of(root.children, strays))
        root = newHeader(image, draft.imagePath.isEmpty() ? image.path : draft.imagePath);
    if (read.size != QSize() && read.size != image.size) {
        root.find(u"size")->set("width", QString::number(image.size.width()));
        root.find(u"size")->set("height", QString::number(image.size.height()));
    }
    if (flagIn(root.attribute(u"verified")) != draft.verified)
        root.setAttribute("verified", draft.verified ? "yes" : QString());
    const bool spaced = !root.children.empty() && root.children.front().kind == XmlNode::Kind::Text;
    const QString indent = spaced ? root.children.front().content.section('\n', -1) : QString();
    std::vector<XmlNode> objects;
    for (const LabelBox& label : draft.boxes) {
        objects.push_back(fragments.contains(label.id)
                              ? XmlDocument::parse(fragments[label.id].toUtf8()).root
                              : newObject(indent));
        update(objects.back(), label, image.size);
    }
    replaceObjects(root, std::move(objects));

    QString text = (document.declared ? "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n" : "") +
                   root.toText() + '\n';
    return (bytes.contains("\r\n") ? text.replace("\n", "\r\n") : text).toUtf8();
}

} // namespace fvrt
