#pragma once

#include "tests/support/sandbox.h"
#include "ui/shell/main_window.h"

namespace fvrt {
class Canvas;
}

namespace fvrt::test {

/// Works the real window with the keyboard and the pointer, as a person would.
class Driver {
public:
    /// No folder leaves it on the welcome page.
    explicit Driver(const QString& folder = {});

    MainWindow& window() { return m_window; }
    const ImageEntry& image() const { return m_window.projectView()->document().image(); }
    Document& document() const { return m_window.projectView()->document(); }
    Project& project() const { return m_window.projectView()->session().project(); }

    /// The visible widget with that id. Throws if there is none.
    template <typename Widget>
    Widget* find(const QString& id) const {
        for (Widget* widget : m_window.findChildren<Widget*>(id))
            if (widget->isVisible())
                return widget;
        throw Error("No visible widget is called " + id);
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void click(const QString& id);
    void choose(const QString& comboBox, const QString& textStart);
    void fill(const QString& id, const QString& text);

    /// Clicks the button of that banner whose text ends so.
    void answer(const QString& banner, const QString& textEnd);
    /// Answers the file dialog that `work` opens.
    void withFile(const QString& path, const std::function<void()>& work);

    // Points are in the image's pixels.
    /// One event of the left button, without waiting for what it causes.
    void point(QEvent::Type type, QPointF point, Qt::KeyboardModifiers modifiers = {}) const;
    void clickAt(QPointF point, Qt::KeyboardModifiers modifiers = {});
    void drag(QPointF from, QPointF to, Qt::KeyboardModifiers modifiers = {});
    /// Types into the class picker and confirms.
    void answerClass(const QString& typed);
    void draw(const Box& box, const QString& label);

    void addPerson(const QString& name, Role role);
    /// Saves a screenshot if FVRT_SCREENSHOTS names a folder.
    void screenshot(const QString& name);

private:
    void focusWindow();
    /// Waits until what was done has been saved.
    void settle();

    MainWindow m_window;
};

} // namespace fvrt::test
