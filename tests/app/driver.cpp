#include "tests/app/driver.h"

#include "ui/annotate/canvas.h"

#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QTest>

namespace fvrt::test {

Driver::Driver(const QString& folder) {
    m_window.resize(1366, 768);
    if (!folder.isEmpty())
        m_window.open(folder);
    m_window.show();
    focusWindow();
}

void Driver::focusWindow() {
    m_window.activateWindow();
    if (!QTest::qWaitForWindowActive(&m_window))
        throw Error("The window did not become active");
}

void Driver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
    focusWindow();
    QTest::keyClick(QApplication::focusWidget(), key, modifiers);
    QCoreApplication::processEvents();
}

void Driver::click(const QString& id) {
    QTest::mouseClick(find<QAbstractButton>(id), Qt::LeftButton);
    QCoreApplication::processEvents();
}

void Driver::choose(const QString& comboBox, const QString& textStart) {
    auto* box = find<QComboBox>(comboBox);
    const int index = box->findText(textStart, Qt::MatchStartsWith);
    if (index < 0)
        throw Error(comboBox + " does not offer " + textStart);
    box->setCurrentIndex(index);
    Q_EMIT box->activated(index);
    QCoreApplication::processEvents();
}

void Driver::fill(const QString& id, const QString& text) {
    auto* field = find<QWidget>(id);
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClicks(field, text);
}

void Driver::clickAt(QPointF point) {
    drag(point, point);
}

void Driver::drag(QPointF from, QPointF to, Qt::KeyboardModifiers modifiers) {
    auto* canvas = find<Canvas>("canvas");
    canvas->setFocus();
    const auto send = [&](QEvent::Type type, QPointF point, Qt::MouseButtons held) {
        const QPointF at = canvas->toScreen(point);
        QMouseEvent event(type, at, canvas->mapToGlobal(at),
                          type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton, held,
                          modifiers);
        QApplication::sendEvent(canvas, &event);
    };
    send(QEvent::MouseButtonPress, from, Qt::LeftButton);
    send(QEvent::MouseMove, to, Qt::LeftButton);
    send(QEvent::MouseButtonRelease, to, Qt::NoButton);
}

void Driver::answerClass(const QString& typed) {
    fill("className", typed);
    QTest::keyClick(find<QLineEdit>("className"), Qt::Key_Return);
    focusWindow();
}

void Driver::draw(const Box& box, const QString& label) {
    press(Qt::Key_W);
    drag({box.x1, box.y1}, {box.x2, box.y2});
    answerClass(label);
}

void Driver::addPerson(const QString& name, Role role) {
    choose("person", "People");
    fill("personName", name);
    choose("personRole", Review::title(role));
    click("savePerson");
    click("closePeople");
    focusWindow();
}

void Driver::screenshot(const QString& name) {
    const QString folder = qEnvironmentVariable("FVRT_SCREENSHOTS");
    if (folder.isEmpty())
        return;
    QTest::qWait(400);
    m_window.grab().save(QDir(folder).filePath(name + ".png"));
}

} // namespace fvrt::test
