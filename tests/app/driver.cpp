#include "tests/app/driver.h"

#include "ui/annotate/canvas.h"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QTest>

namespace fvrt::test {

Driver::Driver(const QString& folder) {
    m_window.resize(1366, 768);
    if (!folder.isEmpty())
        m_window.open(folder);
    m_window.show();
    focusWindow();
    settle();
}

void Driver::focusWindow() {
    m_window.activateWindow();
    if (!QTest::qWaitForWindowActive(&m_window))
        throw Error("The window did not become active");
}

void Driver::settle() {
    QCoreApplication::processEvents();
    if (m_window.projectView() != nullptr)
        project().settle();
    QCoreApplication::processEvents();
}

void Driver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
    focusWindow();
    QTest::keyClick(QApplication::focusWidget(), key, modifiers);
    settle();
}

void Driver::click(const QString& id) {
    QTest::mouseClick(find<QAbstractButton>(id), Qt::LeftButton);
    settle();
}

void Driver::choose(const QString& comboBox, const QString& textStart) {
    auto* box = find<QComboBox>(comboBox);
    const int index = box->findText(textStart, Qt::MatchStartsWith);
    if (index < 0)
        throw Error(comboBox + " does not offer " + textStart);
    box->setCurrentIndex(index);
    Q_EMIT box->activated(index);
    settle();
}

void Driver::fill(const QString& id, const QString& text) {
    auto* field = find<QWidget>(id);
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    for (const QChar character : text) {
        QKeyEvent typed(QEvent::KeyPress, character == u'\r' ? Qt::Key_Return : Qt::Key_unknown, {},
                        character);
        QApplication::sendEvent(field, &typed);
    }
}

void Driver::answer(const QString& banner, const QString& textEnd) {
    for (QPushButton* choice : find<Banner>(banner)->findChildren<QPushButton*>())
        if (choice->isVisible() && choice->text().endsWith(textEnd))
            choice->click();
    settle();
}

void Driver::withFile(const QString& path, const std::function<void()>& work) {
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    QTimer answering;
    QObject::connect(&answering, &QTimer::timeout, &answering, [&] {
        if (QDialog* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget())) {
            dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
            dialog->accept();
        }
    });
    answering.start(50);
    work();
}

void Driver::point(QEvent::Type type, QPointF point, Qt::KeyboardModifiers modifiers) const {
    auto* canvas = find<Canvas>("canvas");
    const QPointF at = canvas->view().toScreen(point);
    QMouseEvent event(type, at, canvas->mapToGlobal(at),
                      type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton,
                      type == QEvent::MouseButtonRelease ? Qt::NoButton : Qt::LeftButton,
                      modifiers);
    QApplication::sendEvent(canvas, &event);
}

void Driver::clickAt(QPointF point, Qt::KeyboardModifiers modifiers) {
    drag(point, point, modifiers);
}

void Driver::drag(QPointF from, QPointF to, Qt::KeyboardModifiers modifiers) {
    find<Canvas>("canvas")->setFocus();
    point(QEvent::MouseButtonPress, from, modifiers);
    point(QEvent::MouseMove, to, modifiers);
    point(QEvent::MouseButtonRelease, to, modifiers);
    settle();
}

void Driver::answerClass(const QString& typed) {
    fill("className", typed);
    QTest::keyClick(find<QLineEdit>("className"), Qt::Key_Return);
    focusWindow();
    settle();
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
    QWidget* front = QApplication::activePopupWidget() != nullptr
                         ? QApplication::activePopupWidget()
                         : QApplication::activeModalWidget();
    (front != nullptr ? front : &m_window)->grab().save(QDir(folder).filePath(name + ".png"));
}

} // namespace fvrt::test
