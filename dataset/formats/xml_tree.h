#pragma once

#include <QCoreApplication>

#include <functional>
#include <vector>

namespace fvrt {

/// An element, or the text or a comment between elements. White space is kept, so that a file can
/// be written back as it was.
struct XmlNode {
    enum class Kind { Element, Text, Comment };

    Kind kind = Kind::Element;
    QString content; ///< an element's name, or the text
    std::vector<std::pair<QString, QString>> attributes = {};
    std::vector<XmlNode> children = {};
    bool closed = true; ///< false if the file ended inside it

    static XmlNode element(const QString& name, std::vector<XmlNode> children = {});
    static XmlNode leaf(const QString& name, const QString& text);

    bool is(QStringView name) const { return kind == Kind::Element && content == name; }
    /// The first such child, or an element with no name and nothing in it.
    const XmlNode& operator[](QStringView name) const;
    XmlNode* find(QStringView name);
    bool has(QStringView name) const { return !(*this)[name].content.isEmpty(); }
    /// Its own text, trimmed.
    QString text() const;
    /// Null if there is none.
    QString attribute(QStringView name) const;

    /// A null value removes it.
    void setAttribute(const QString& name, const QString& value);
    /// Sets a child's text, adding the child if need be.
    void set(const QString& name, const QString& text);
    /// Adds a last child, set off by the same white space as the others.
    void append(XmlNode child);
    /// Gives each element of a tree without white space a line of its own.
    XmlNode& indent(const QString& unit, int depth = 0);

    QString toText() const;
};

struct XmlDocument {
    static constexpr int deepest = 32;

    XmlNode root = {};
    bool declared = false; ///< it began with an XML declaration
    QString fault = {};    ///< why reading stopped early, if it did

    /// Decodes `bytes` as they declare, and keeps all that comes before a fault. Each child of the
    /// root goes to `take`, if that is given, instead of into the tree.
    static XmlDocument parse(const QByteArray& bytes,
                             const std::function<void(const XmlNode&)>& take = {});

    Q_DECLARE_TR_FUNCTIONS(XmlDocument)
};

} // namespace fvrt
