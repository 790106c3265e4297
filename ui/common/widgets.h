#pragma once

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

#include <functional>
#include <optional>
#include <variant>

// Small parts that every workspace uses. A "look" is a name in resources/style.qss.
namespace fvrt {

template <typename Widget>
Widget* styled(Widget* widget, const char* look) {
    widget->setProperty("look", look);
    widget->setAttribute(Qt::WA_StyledBackground);
    return widget;
}

/// Gives a widget its accessible name and the id that tests find it by.
template <typename Widget>
Widget* named(Widget* widget, const char* id, const QString& accessibleName) {
    widget->setObjectName(id);
    widget->setAccessibleName(accessibleName);
    return widget;
}

/// Plain text on one line, whatever markup it seems to hold.
QLabel* label(const QString& text = {}, const char* look = "");
/// The same, wrapped.
QLabel* paragraph(const QString& text = {}, const char* look = "muted");
/// For tool tips, which Qt would otherwise read as HTML.
QString plainTip(const QString& text);
/// Three decimals, or a dash for a figure that is undefined.
QString figureText(std::optional<double> value);

QPushButton* button(const char* id, const QString& text, const char* look = "");
/// A button that triggers `action` and is enabled with it.
QPushButton* button(QAction* action, const QString& text, const char* look = "");

struct Stretch {};
using Item = std::variant<QWidget*, QLayout*, Stretch>;
QHBoxLayout* row(std::initializer_list<Item> items, int margin = 0);
QVBoxLayout* column(std::initializer_list<Item> items, int margin = 0);
QWidget* wrapped(QLayout* layout, const char* look = "");
QWidget* card(const QString& title, QWidget* content);

/// A flat table whose first column stretches and whose others are right-aligned numbers.
QTreeWidget* table(const char* id, const QStringList& headers);
/// `cells` that are numbers sort as numbers.
QTreeWidgetItem* addRow(QTreeWidget* table, const QVariantList& cells);

/// One figure with its caption.
class Tile : public QFrame {
public:
    explicit Tile(const QString& caption);
    void setValue(const QString& value) { m_value->setText(value); }

private:
    QLabel* m_value;
};

/// A message across the top of a view, with buttons for what can be done about it.
class Banner : public QFrame {
    Q_OBJECT
public:
    struct Choice {
        QString text;
        std::function<void()> act;
    };

    explicit Banner(const char* id);
    /// No text hides it.
    void present(const QString& text, const std::vector<Choice>& choices = {});
    QString text() const { return m_text->text(); }

private:
    QLabel* m_text;
    QHBoxLayout* m_buttons;
};

} // namespace fvrt
