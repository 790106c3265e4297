#include "dataset/formats/xml_tree.h"

#include <QRegularExpression>
#include <QXmlStreamReader>

namespace fvrt {
namespace {

using Kind = XmlNode::Kind;

/// XML cannot hold control characters at all.
QString escaped(QString text) {
    static const QRegularExpression control(
        R"([\x{0}-\x{8}\x{B}\x{C}\x{E}-\x{1F}\x{FFFE}\x{FFFF}])");
    return text.remove(control).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
}

bool isSpace(const XmlNode& node) {
    return node.kind == Kind::Text && node.content.trimmed().isEmpty();
}

XmlNode started(const QXmlStreamReader& reader) {
    XmlNode node{.content = reader.qualifiedName().toString(), .closed = false};
    for (const QXmlStreamAttribute& attribute : reader.attributes())
        node.attributes.emplace_back(attribute.qualifiedName().toString(),
                                     attribute.value().toString());
    return node;
}

} // namespace

XmlNode XmlNode::element(const QString& name, std::vector<XmlNode> children) {
    return {.content = name, .children = std::move(children)};
}

XmlNode XmlNode::leaf(const QString& name, const QString& text) {
    return text.isEmpty() ? element(name) : element(name, {{Kind::Text, text}});
}

const XmlNode& XmlNode::operator[](QStringView name) const {
    static const XmlNode none;
    const auto found =
        std::ranges::find_if(children, [&](const XmlNode& child) { return child.is(name); });
    return found == children.end() ? none : *found;
}

XmlNode* XmlNode::find(QStringView name) {
    return has(name) ? &children[&(*this)[name] - children.data()] : nullptr;
}

QString XmlNode::text() const {
    QString whole;
    for (const XmlNode& child : children)
        if (child.kind == Kind::Text)
            whole += child.content;
    return whole.trimmed();
}

QString XmlNode::attribute(QStringView name) const {
    for (const auto& [key, value] : attributes)
        if (key == name)
            return value;
    return {};
}

void XmlNode::setAttribute(const QString& name, const QString& value) {
    std::erase_if(attributes, [&](const auto& entry) { return entry.first == name; });
    if (!value.isNull())
        attributes.emplace_back(name, value);
}

void XmlNode::set(const QString& name, const QString& text) {
    if (XmlNode* child = find(name))
        child->children = leaf(name, text).children;
    else
        append(leaf(name, text));
}

void XmlNode::append(XmlNode child) {
    std::vector<XmlNode> added{std::move(child)};
    if (children.size() > 1 && isSpace(children.front()))
        added.insert(added.begin(), children.front());
    const bool closingSpace = !children.empty() && isSpace(children.back());
    children.insert(children.end() - (closingSpace ? 1 : 0), added.begin(), added.end());
}

XmlNode& XmlNode::indent(const QString& unit, int depth) {
    if (children.empty() || children.front().kind == Kind::Text)
        return *this;
    for (XmlNode& child : std::exchange(children, {})) {
        children.push_back({Kind::Text, '\n' + unit.repeated(depth + 1)});
        children.push_back(std::move(child.indent(unit, depth + 1)));
    }
    children.push_back({Kind::Text, '\n' + unit.repeated(depth)});
    return *this;
}

QString XmlNode::toText() const {
    if (kind != Kind::Element)
        return kind == Kind::Text ? escaped(content) : "<!--" + content + "-->";
    QString text = '<' + content;
    for (const auto& [name, value] : attributes)
        text += ' ' + name + "=\"" +
                escaped(value).replace('"', "&quot;").replace('\n', "&#10;").replace('\t', "&#9;") +
                '"';
    if (children.empty())
        return text + "/>";
    text += '>';
    for (const XmlNode& child : children)
        text += child.toText();
    return text + "</" + content + '>';
}

XmlDocument XmlDocument::parse(const QByteArray& bytes,
                               const std::function<void(const XmlNode&)>& take) {
    XmlDocument document;
    // Scripts often leave a blank line ahead of the declaration, which XML forbids.
    QXmlStreamReader reader(bytes.contains('\0') ? bytes : bytes.trimmed());
    reader.setNamespaceProcessing(false);
    std::vector<XmlNode> open;
    const auto close = [&] {
        XmlNode node = std::move(open.back());
        open.pop_back();
        if (open.empty())
            document.root = std::move(node);
        else if (open.size() == 1 && take)
            take(node);
        else
            open.back().children.push_back(std::move(node));
    };
    while (!reader.atEnd()) {
        reader.readNext();
        if (reader.isStartDocument()) {
            document.declared = !reader.documentVersion().isEmpty();
        } else if (reader.isStartElement() && open.size() == deepest) {
            reader.raiseError(tr("nested deeper than the limit of %1 levels").arg(deepest));
        } else if (reader.isStartElement()) {
            open.push_back(started(reader));
        } else if (reader.isEndElement()) {
            open.back().closed = true;
            close();
        } else if ((reader.isCharacters() || reader.isComment()) &&
                   open.size() > (take ? 1U : 0U)) {
            open.back().children.push_back(
                {reader.isComment() ? Kind::Comment : Kind::Text, reader.text().toString()});
        }
    }
    while (!open.empty())
        close();
    if (bytes.trimmed().isEmpty())
        document.fault = tr("the file is empty");
    else if (reader.error() == QXmlStreamReader::PrematureEndOfDocumentError)
        document.fault = tr("the file is incomplete");
    else if (reader.hasError())
        document.fault =
            tr("line %1: not valid XML (%2)").arg(reader.lineNumber()).arg(reader.errorString());
    return document;
}

} // namespace fvrt
