#include "ui/annotate/editor_actions.h"

#include "ui/annotate/class_picker.h"
#include "ui/common/theme.h"

#include <QMenu>

namespace fvrt {

EditorActions::EditorActions(Document& document, Canvas& canvas, ImageList& images, QWidget* page)
    : QObject(page), m_document(document), m_canvas(canvas), m_images(images), m_page(page),
      m_group(new QActionGroup(this)) {
    m_group->setExclusive(false);
    addBoxActions();
    addImageActions();
    addViewActions();
    for (const char* id : {"draw", "relabel", "occluded", "delete", "undo", "redo", "previous",
                           "next", "verify", "fit"})
        (*this)[id]->setIcon(icon(id));
    for (const char* id : {"previous", "next", "undo", "redo", "zoomIn", "zoomOut"})
        (*this)[id]->setAutoRepeat(true);

    connect(&document, &Document::changed, this, &EditorActions::updateStates);
    connect(&document.undoGroup(), &QUndoGroup::indexChanged, this, &EditorActions::updateStates);
    connect(&canvas, &Canvas::drawn, this, &EditorActions::labelNewBox);
    connect(&canvas, &Canvas::drawingChanged, (*this)["draw"], &QAction::setChecked);
    connect(&canvas, &Canvas::activated, this, [this] {
        if (m_document.selectedBox() != nullptr)
            (*this)["relabel"]->trigger();
        else
            m_document.accept(m_document.selectedSuggestions());
    });
    canvas.setContextMenuPolicy(Qt::CustomContextMenu);
    connect(&canvas, &QWidget::customContextMenuRequested, this, [this](QPoint at) {
        QMenu menu(&m_canvas);
        addTo(&menu, m_document.selectedSuggestions().empty()
                         ? QStringList{"draw", "", "relabel", "occluded", "duplicate", "delete"}
                         : QStringList{"acceptOne", "rejectOne"});
        menu.exec(m_canvas.mapToGlobal(at));
    });
}

QAction* EditorActions::add(const char* id, const QString& text, const QKeySequence& key,
                            std::function<bool()> applies, const std::function<void()>& act) {
    auto* action = new QAction(text, m_group);
    action->setObjectName(id);
    action->setShortcut(key);
    action->setAutoRepeat(false);
    if (!key.isEmpty())
        action->setToolTip(tr("%1 (%2)").arg(text, key.toString(QKeySequence::NativeText)));
    action->setEnabled(applies());
    m_page->addAction(action);
    m_conditions.emplace_back(action, std::move(applies));
    connect(action, &QAction::triggered, this, act);
    return action;
}

void EditorActions::addTo(QWidget* menuOrToolBar, const QStringList& ids) const {
    for (const QString& id : ids) {
        QAction* action = id.isEmpty() ? new QAction(menuOrToolBar) : (*this)[id];
        action->setSeparator(id.isEmpty());
        menuOrToolBar->addAction(action);
    }
}

void EditorActions::updateStates() {
    for (const auto& [action, applies] : m_conditions)
        action->setEnabled(applies());
    const LabelBox* selected = m_document.selectedBox();
    (*this)["occluded"]->setChecked(selected != nullptr && selected->occluded);
    (*this)["verify"]->setChecked(m_document.image().review.mark() == Mark::Verified);
    if (!m_document.editable())
        m_canvas.setDrawing(false);
}

void EditorActions::addBoxActions() {
    Document& document = m_document;
    const auto editable = [&] { return document.editable(); };
    const auto hasBox = [&] { return document.editable() && document.selectedBox() != nullptr; };
    add("draw", tr("Draw Box"), Qt::Key_W, editable, [this] {
        (*this)["draw"]->setChecked(true);
        m_canvas.showBoxes(true);
        m_canvas.setDrawing(true);
    })->setCheckable(true);
    add("relabel", tr("Change Class"), Qt::CTRL | Qt::Key_E, hasBox, [&, this] {
        askClass(document.selectedBox()->box, document.selectedBox()->label,
                 [&](const QString& name) { document.relabel(name); });
    });
    add("occluded", tr("Occluded"), Qt::Key_O, hasBox, [&, this] {
        document.toggleOccluded();
        updateStates();
    })->setCheckable(true);
    add("duplicate", tr("Duplicate Box"), Qt::CTRL | Qt::Key_D, hasBox,
        [&] { document.duplicate(); });
    add(
        "delete", tr("Delete Box"), Qt::Key_Delete,
        [&, hasBox] { return hasBox() || !document.selectedSuggestions().empty(); },
        [&] {
            document.reject(document.selectedSuggestions());
            document.remove();
        });
    add(
        "copyPrevious", tr("Copy Boxes from Previous Image"), Qt::CTRL | Qt::Key_V,
        [&] { return document.editable() && document.index() > 0; },
        [&, this] {
            const int listed = m_images.neighbour(-1);
            document.copyFrom(listed >= 0 ? listed : document.index() - 1);
        });

    QUndoGroup& steps = document.undoGroup();
    add(
        "undo", tr("Undo"), Qt::CTRL | Qt::Key_Z, [&] { return steps.canUndo(); },
        [&] { steps.undo(); });
    add(
        "redo", tr("Redo"), Qt::CTRL | Qt::SHIFT | Qt::Key_Z, [&] { return steps.canRedo(); },
        [&] { steps.redo(); });
}

void EditorActions::addImageActions() {
    Document& document = m_document;
    const auto always = [] { return true; };
    const auto step = [this](int direction) {
        return [this, direction] {
            if (const int index = m_images.neighbour(direction); index >= 0)
                m_document.open(index);
        };
    };
    add("previous", tr("Previous Image"), Qt::Key_A, always, step(-1));
    add("next", tr("Next Image"), Qt::Key_D, always, step(1));
    add(
        "verify", tr("Verify"), Qt::Key_Space, [&] { return document.editable(); },
        [&, this] {
            document.toggleVerified();
            updateStates();
        })
        ->setCheckable(true);
    add(
        "unfinished", tr("Mark Unfinished"), Qt::Key_U,
        [&] {
            const Status status = document.image().status();
            return document.editable() &&
                   (status == Status::Labelled || status == Status::InProgress);
        },
        [&] { document.markUnfinished(); });
}

void EditorActions::addViewActions() {
    Canvas& canvas = m_canvas;
    const auto open = [this] { return m_document.index() >= 0; };
    add("zoomIn", tr("Zoom In"), Qt::CTRL | Qt::Key_Plus, open, [&] { canvas.zoomBy(1.25); });
    add("zoomOut", tr("Zoom Out"), Qt::CTRL | Qt::Key_Minus, open, [&] { canvas.zoomBy(0.8); });
    add("actualSize", tr("Actual Size"), Qt::CTRL | Qt::Key_Equal, open, [&] { canvas.zoomTo(1); });
    add("fit", tr("Fit Window"), Qt::CTRL | Qt::Key_F, open, [&] { canvas.fitWindow(); });
    add("fitWidth", tr("Fit Width"), Qt::CTRL | Qt::SHIFT | Qt::Key_F, open,
        [&] { canvas.fitWidth(); });
    add("hideBoxes", tr("Hide Boxes"), Qt::CTRL | Qt::Key_H, open,
        [&] { canvas.showBoxes(false); });
    add("showBoxes", tr("Show Boxes"), Qt::CTRL | Qt::Key_A, open, [&] { canvas.showBoxes(true); });
    QAction* tags = add("tags", tr("Class Names on Boxes"), Qt::CTRL | Qt::SHIFT | Qt::Key_P, open,
                        [this] { m_canvas.showTags((*this)["tags"]->isChecked()); });
    tags->setCheckable(true);
    tags->setChecked(true);
}

void EditorActions::askClass(const Box& box, const QString& current,
                             const std::function<void(const QString&)>& use) {
    auto* picker = new ClassPicker(m_document.project().classes(), current, &m_canvas);
    connect(picker, &ClassPicker::picked, this, [this, use](const QString& name) {
        m_lastClass = name;
        use(name);
    });
    connect(picker, &ClassPicker::closed, &m_canvas, &Canvas::dropSketch);
    const QRect area = m_canvas.toScreen(box).toRect() & m_canvas.rect();
    picker->popUp(m_canvas.mapToGlobal(area.topRight() + QPoint(10, 0)));
}

void EditorActions::labelNewBox(const Box& box) {
    const auto add = [this, box](const QString& name) { m_document.addBox(box, name); };
    if (m_defaultClass.isEmpty())
        return askClass(box, m_lastClass, add);
    m_canvas.dropSketch();
    add(m_defaultClass);
}

} // namespace fvrt
