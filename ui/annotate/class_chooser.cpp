#include "ui/annotate/class_chooser.h"

#include "ui/annotate/class_picker.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QComboBox>

namespace fvrt {

ClassChooser::ClassChooser(Document& document, Canvas& canvas, EditorActions& actions)
    : QObject(&actions), m_document(document), m_canvas(canvas), m_actions(actions),
      m_default(named(new QComboBox, "defaultClass", tr("Class of new boxes"))) {
    m_default->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_default->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    m_default->setMaxVisibleItems(20);
    addActions();
    listClasses();
    connect(&document.project(), &Project::classesChanged, m_default, [this] { listClasses(); });
    connect(m_default, &QComboBox::activated, &canvas, qOverload<>(&QWidget::setFocus));
    connect(&canvas, &Canvas::drawn, this, &ClassChooser::labelNewBox);
    connect(&canvas, &Canvas::drawingChanged, this, [this](bool drawing) {
        if (drawing)
            return m_numbered.clear();
        // The box that ended the drawing has yet to be labelled.
        QTimer::singleShot(0, this, [this] {
            if (!m_canvas.drawing())
                m_numbered.clear();
        });
    });
}

void ClassChooser::addActions() {
    Document& document = m_document;
    m_actions.add("relabel", tr("Change Class"), Qt::CTRL | Qt::Key_E, m_actions.hasBox(),
                  [&, this] {
                      ask(document.selectedBox()->box, document.selectedBox()->label,
                          [&](const QString& name) { document.relabel(name); });
                  });
    m_actions.addSwitch("singleClass", tr("Single Class Mode"), Qt::CTRL | Qt::SHIFT | Qt::Key_N,
                        false, [this](bool) { m_single.clear(); });
    for (int place = 0; place < 10; ++place)
        m_actions.add(
            QString("class%1").arg(place + 1), {}, numberKeyOf(place),
            [&, place] {
                return document.editable() && !document.session().classAt(place).isEmpty();
            },
            [this, place] { pressNumber(place); });
}

void ClassChooser::listClasses() {
    const Session& session = m_document.session();
    const QStringList& classes = m_document.project().classes();
    const QVariant chosen = m_default->currentData();
    m_default->clear();
    m_default->addItem(tr("Ask each time"));
    for (const QString& name : classes)
        m_default->addItem(swatch(classColour(session.placeOf(name))), name, name);
    m_default->setCurrentIndex(std::max(0, m_default->findData(chosen)));
    m_recent.removeIf([&](const QString& name) { return !classes.contains(name); });
    for (QString* name : {&m_single, &m_numbered})
        if (!classes.contains(*name))
            name->clear();
    for (int place = 0; place < 10; ++place) {
        const QString name = session.classAt(place).replace('&', "&&");
        m_actions[QString("class%1").arg(place + 1)]->setText(
            name.isEmpty() ? tr("Class %1").arg(place + 1)
                           : tr("Class %1: %2").arg(place + 1).arg(name));
    }
    m_actions.updateStates();
}

void ClassChooser::pressNumber(int place) {
    const QString name = m_document.session().classAt(place);
    if (m_document.selectedBox() != nullptr && !m_canvas.drawing()) {
        noteUse(name);
        return m_document.relabel(name);
    }
    m_canvas.setDrawing(true);
    m_numbered = name;
}

void ClassChooser::noteUse(const QString& name) {
    m_recent.prepend(name);
    m_recent.removeDuplicates();
    m_recent.resize(std::min<qsizetype>(m_recent.size(), 8));
}

void ClassChooser::ask(const Box& box, const QString& current,
                       const std::function<void(const QString&)>& use) {
    auto* picker =
        new ClassPicker(m_document.session(), m_crops,
                        current.isEmpty() ? m_recent : QStringList{current} + m_recent, &m_canvas);
    connect(picker, &ClassPicker::picked, this, [this, use](const QString& name) {
        noteUse(name);
        use(name);
    });
    connect(picker, &ClassPicker::closed, &m_canvas, &Canvas::dropSketch);
    const QRect area = m_canvas.view().toScreen(box).toRect() & m_canvas.rect();
    picker->popUp(m_canvas.mapToGlobal(area.topRight() + QPoint(10, 0)));
}

void ClassChooser::labelNewBox(const Box& box) {
    const auto add = [this, box](const QString& name) {
        m_single = m_actions["singleClass"]->isChecked() ? name : QString();
        m_document.add(tr("Draw Box"), {{{}, name, box}});
    };
    for (const QString& name : {m_numbered, m_default->currentData().toString(), m_single}) {
        if (!name.isEmpty()) {
            m_canvas.dropSketch();
            noteUse(name);
            return add(name);
        }
    }
    ask(box, {}, add);
}

} // namespace fvrt
