// Drawing, selecting and changing boxes.
#include "ui/annotate/editor_actions.h"

#include <QMenu>

namespace fvrt {
namespace {

struct BoxActions {
    Q_DECLARE_TR_FUNCTIONS(BoxActions)
public:
    EditorActions& actions;
    Document& document;
    Canvas& canvas;

    void addDrawing() const;
    void addChanges() const;
    void addCopying() const;
    void addSelecting() const;
    void addNudges() const;
    void connectMenus() const;
};

QStringList shownIds(const Document& document) {
    QStringList ids;
    for (const LabelBox& box : document.image().boxes)
        if (document.isShown(box))
            ids.append(box.id);
    return ids;
}

void BoxActions::addDrawing() const {
    actions.addChecked(
        "draw", tr("Draw Box"), Qt::Key_W, actions.isEditable(),
        [*this] { return canvas.drawing(); }, [*this] { canvas.setDrawing(true); });
    actions.add(
        "stopDrawing", tr("Edit Boxes"), Qt::CTRL | Qt::Key_J, [*this] { return canvas.drawing(); },
        [*this] { canvas.setDrawing(false); });
    actions.add("drawHere", tr("New Box in the Middle of the View"), Qt::SHIFT | Qt::Key_W,
                actions.isEditable(), [*this] {
                    const Viewport& view = canvas.view();
                    const QPointF reach(40, 40);
                    Q_EMIT canvas.drawn(drawnBetween(view.toImage(view.centre() - reach),
                                                     view.toImage(view.centre() + reach),
                                                     document.frame()));
                });
    actions.add("cancel", tr("Cancel or Deselect"), Qt::Key_Escape, actions.isOpen(),
                [*this] { canvas.cancel(); });
    actions.addSwitch("squares", tr("Draw Squares"), Qt::CTRL | Qt::SHIFT | Qt::Key_R, false,
                      [*this](bool on) {
                          canvas.changeDisplay([on](Display& display) { display.squares = on; });
                      });
    actions.addSwitch("advanced", tr("Advanced Mode: Keep Drawing"),
                      Qt::CTRL | Qt::SHIFT | Qt::Key_A, false, [*this](bool on) {
                          canvas.changeDisplay(
                              [on](Display& display) { display.keepDrawing = on; });
                      });
}

void BoxActions::addChanges() const {
    const auto addFlag = [&](const char* id, const QString& text, const QKeySequence& key,
                             bool LabelBox::*flag) {
        const auto checked = [*this, flag] {
            const LabelBoxes boxes = document.selectedBoxes();
            return !boxes.empty() && std::ranges::all_of(boxes, flag);
        };
        actions.addChecked(id, text, key, actions.hasBox(), checked,
                           [*this, flag] { document.toggleFlag(flag); });
    };
    addFlag("occluded", tr("Occluded"), Qt::Key_O, &LabelBox::occluded);
    addFlag("difficult", tr("Difficult"), Qt::SHIFT | Qt::Key_O, &LabelBox::difficult);
    actions.add(
        "delete", tr("Delete Box"), Qt::Key_Delete,
        [*this, hasBox = actions.hasBox()] {
            return hasBox() || !document.selectedSuggestions().empty();
        },
        [*this] {
            document.reject(document.selectedSuggestions());
            document.remove();
        });
    QUndoGroup& steps = document.undoGroup();
    actions
        .add(
            "undo", tr("Undo"), Qt::CTRL | Qt::Key_Z,
            [*this, &steps] { return steps.canUndo() && document.editable(); },
            [&steps] { steps.undo(); })
        ->setAutoRepeat(true);
    actions
        .add(
            "redo", tr("Redo"), Qt::CTRL | Qt::SHIFT | Qt::Key_Z,
            [*this, &steps] { return steps.canRedo() && document.editable(); },
            [&steps] { steps.redo(); })
        ->setAutoRepeat(true);
}

void BoxActions::addCopying() const {
    const auto copied = std::make_shared<std::pair<LabelBoxes, QSize>>();
    actions.add("duplicate", tr("Duplicate Box"), Qt::CTRL | Qt::Key_D, actions.hasBox(),
                [*this] { document.duplicate(); });
    actions.add(
        "copy", tr("Copy Boxes"), Qt::CTRL | Qt::Key_C,
        [*this] { return document.selectedBox() != nullptr; },
        [*this, copied] {
            *copied = {document.selectedBoxes(), document.image().size};
            actions.updateStates();
        });
    actions.add(
        "paste", tr("Paste Boxes"), Qt::CTRL | Qt::SHIFT | Qt::Key_V,
        [*this, copied] { return document.editable() && !copied->first.empty(); },
        [*this, copied] {
            document.add(tr("Paste Boxes"),
                         rescaled(copied->first, copied->second, document.image().size));
        });
}

void BoxActions::addSelecting() const {
    const auto any = [*this] { return !document.image().boxes.empty(); };
    const auto step = [*this](int direction) {
        return [*this, direction] {
            const QStringList ids = shownIds(document);
            if (ids.isEmpty())
                return;
            const qsizetype own = document.selectedBox() != nullptr
                                      ? ids.indexOf(document.selectedBox()->id)
                                  : direction > 0 ? -1
                                                  : 0;
            document.select({ids[(own + direction + ids.size()) % ids.size()]});
            canvas.changeView([&](Viewport& view) { view.reveal(document.selectedBox()->box); });
        };
    };
    actions.add("selectAll", tr("Select All Boxes"), Qt::SHIFT | Qt::Key_A, any,
                [*this] { document.select(shownIds(document)); });
    actions.add("nextBox", tr("Select Next Box"), Qt::Key_E, any, step(1))->setAutoRepeat(true);
    actions.add("previousBox", tr("Select Previous Box"), Qt::Key_Q, any, step(-1))
        ->setAutoRepeat(true);
    actions.add("cycle", tr("Select Next of Stacked Boxes"), Qt::Key_C, any,
                [*this] { canvas.cycleStack(); });
}

/// The arrows belong to the lists while those have the keyboard.
void BoxActions::addNudges() const {
    struct Side {
        QString id;
        Qt::Key key;
        Qt::Edge edge;
        QPointF out;
        QStringList texts;
    };
    const std::array<Side, 4> sides{
        {{"Left",
          Qt::Key_Left,
          Qt::LeftEdge,
          {-1, 0},
          {tr("Move Left"), tr("Move Left by 10"), tr("Left Edge Out"), tr("Left Edge In")}},
         {"Right",
          Qt::Key_Right,
          Qt::RightEdge,
          {1, 0},
          {tr("Move Right"), tr("Move Right by 10"), tr("Right Edge Out"), tr("Right Edge In")}},
         {"Up",
          Qt::Key_Up,
          Qt::TopEdge,
          {0, -1},
          {tr("Move Up"), tr("Move Up by 10"), tr("Top Edge Out"), tr("Top Edge In")}},
         {"Down",
          Qt::Key_Down,
          Qt::BottomEdge,
          {0, 1},
          {tr("Move Down"), tr("Move Down by 10"), tr("Bottom Edge Out"), tr("Bottom Edge In")}}}};
    for (const Side& side : sides) {
        const auto add = [&](int number, Qt::KeyboardModifiers modifiers, Qt::Edges edges,
                             double pixels) {
            QAction* action = actions.add(
                "nudge" + side.id + QString::number(number), side.texts[number],
                modifiers | side.key, actions.hasBox(),
                [*this, edges, step = side.out * pixels] { canvas.nudge(edges, step); });
            action->setAutoRepeat(true);
            action->setShortcutContext(Qt::WidgetShortcut);
            canvas.addAction(action);
        };
        add(0, Qt::NoModifier, {}, 1);
        add(1, Qt::ShiftModifier, {}, 10);
        add(2, Qt::ControlModifier, side.edge, 1);
        add(3, Qt::ControlModifier | Qt::ShiftModifier, side.edge, -1);
    }
}

void BoxActions::connectMenus() const {
    QObject::connect(&canvas, &Canvas::activated, &actions, [*this] {
        if (document.selectedBox() != nullptr)
            actions["relabel"]->trigger();
        else
            document.accept(document.selectedSuggestions());
    });
    QObject::connect(&canvas, &Canvas::menuRequested, &actions, [*this](QPoint at) {
        QMenu menu(&canvas);
        actions.addTo(&menu,
                      document.selectedSuggestions().empty()
                          ? QStringList{"draw", "", "relabel", "occluded", "difficult", "",
                                        "duplicate", "copy", "paste", "delete", "", "fitSelection"}
                          : QStringList{"acceptOne", "rejectOne"});
        if (canvas.display().keepDrawing)
            actions.addTo(&menu, {"", "stopDrawing", "lineColour", "fillColour"});
        menu.exec(at);
    });
    QObject::connect(&canvas, &Canvas::carried, &actions, [*this](const Sketch& places, QPoint at) {
        QMenu menu(&canvas);
        menu.addAction(tr("&Copy Here"), &menu, [&] {
            LabelBoxes copies = document.selectedBoxes();
            for (LabelBox& copy : copies)
                copy.box = places.value(copy.id, copy.box);
            document.add(tr("Copy Boxes"), copies);
        });
        menu.addAction(tr("&Move Here"), &menu, [&] { document.reshape(places); });
        menu.exec(at);
    });
}

} // namespace

void addBoxActions(EditorActions& actions, Document& document, Canvas& canvas) {
    const BoxActions all{actions, document, canvas};
    all.addDrawing();
    all.addChanges();
    all.addCopying();
    all.addSelecting();
    all.addNudges();
    all.connectMenus();
}

} // namespace fvrt
