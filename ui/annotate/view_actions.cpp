// Zoom, brightness, colours and what is shown.
#include "ui/annotate/editor_actions.h"

#include "ui/common/keys.h"

#include <QColorDialog>
#include <QSettings>

#include <cmath>

namespace fvrt {
namespace {

struct ViewActions {
    Q_DECLARE_TR_FUNCTIONS(ViewActions)
public:
    EditorActions& actions;
    Document& document;
    Canvas& canvas;

    void addZoom() const;
    void addBrightness() const;
    void addVisibility() const;
    void addColours() const;
};

/// LabelImg's steps of ten points, and larger ones past its limit.
double steppedZoom(double zoom, int direction) {
    return zoom + direction * 0.01 > 5 ? zoom * std::pow(1.25, direction) : zoom + direction * 0.1;
}

void ViewActions::addZoom() const {
    const auto stepping = [*this](int direction) {
        return [*this, direction] { canvas.zoomTo(steppedZoom(canvas.view().zoom(), direction)); };
    };
    actions.add("zoomIn", tr("Zoom In"), Qt::CTRL | Qt::Key_Plus, actions.isOpen(), stepping(1))
        ->setAutoRepeat(true);
    actions
        .add("zoomOut", tr("Zoom Out"), Qt::CTRL | Qt::Key_Minus, actions.isOpen(), stepping(-1))
        ->setAutoRepeat(true);
    actions.add("actualSize", tr("Actual Size"), Qt::CTRL | Qt::Key_Equal, actions.isOpen(),
                [*this] { canvas.zoomTo(1); });
    actions.add("fit", tr("Fit Window"), Qt::CTRL | Qt::Key_F, actions.isOpen(),
                [*this] { canvas.changeView(&Viewport::fitWindow); });
    actions.add("fitWidth", tr("Fit Width"), Qt::CTRL | Qt::SHIFT | Qt::Key_F, actions.isOpen(),
                [*this] { canvas.changeView(&Viewport::fitWidth); });
    actions.add(
        "fitSelection", tr("Zoom to Selection"), Qt::Key_Z,
        [*this] { return document.selectedBox() != nullptr; },
        [*this] {
            canvas.changeView(
                [&](Viewport& view) { view.fit(enclosing(document.selectedBoxes())); });
        });
}

void ViewActions::addBrightness() const {
    const auto add = [&](const char* id, const QString& text, const QKeySequence& key,
                         Qt::Key labelImgs, int step) {
        QAction* action = actions.add(id, text, key, actions.isOpen(), [*this, step] {
            canvas.changeDisplay([&](Display& display) {
                display.brightness = step == 0 ? 50 : std::clamp(display.brightness + step, 0, 100);
            });
        });
        Keys::bind(action, id, {key, Qt::CTRL | Qt::SHIFT | labelImgs});
    };
    add("brighten", tr("Brighten"), Qt::Key_B, Qt::Key_Plus, 10);
    add("darken", tr("Darken"), Qt::SHIFT | Qt::Key_B, Qt::Key_Minus, -10);
    add("resetBrightness", tr("Original Brightness"), Qt::CTRL | Qt::Key_B, Qt::Key_Equal, 0);
    // Where "+" is typed with Shift, one press matches several of LabelImg's keys.
    Keys::settleTies({actions["zoomIn"], actions["actualSize"], actions["brighten"],
                      actions["resetBrightness"]});
}

void ViewActions::addVisibility() const {
    const auto hiding = [*this](bool hidden) {
        return [*this, hidden] {
            QStringList ids;
            for (const LabelBox& box : document.image().boxes)
                ids.append(box.id);
            for (const Suggestion& suggestion : document.image().suggestions)
                ids.append(suggestion.label.id);
            document.showOnly({});
            document.setHidden(ids, hidden);
        };
    };
    actions.add("hideBoxes", tr("Hide All Boxes"), Qt::CTRL | Qt::Key_H, actions.isOpen(),
                hiding(true));
    actions.add("showBoxes", tr("Show All Boxes"), Qt::CTRL | Qt::Key_A, actions.isOpen(),
                hiding(false));
    const auto addSwitch = [&](const char* id, const QString& text, const QKeySequence& key,
                               bool Display::*flag) {
        actions.addSwitch(id, text, key, canvas.display().*flag, [*this, flag](bool on) {
            canvas.changeDisplay([&](Display& display) { display.*flag = on; });
        });
    };
    addSwitch("tags", tr("Class Names on Boxes"), Qt::CTRL | Qt::SHIFT | Qt::Key_P, &Display::tags);
    addSwitch("loupe", tr("Loupe While Dragging"), Qt::Key_L, &Display::loupe);
    addSwitch("keepView", tr("Keep the View Between Images"), Qt::Key_V, &Display::keepView);
}

void ViewActions::addColours() const {
    const auto useStored = [*this] {
        canvas.changeDisplay([](Display& display) {
            display.drawingColour =
                QSettings().value("drawingColour", display.drawingColour).value<QColor>();
        });
    };
    useStored();
    actions.add("drawingColour", tr("Line Colour While Drawing…"), Qt::CTRL | Qt::Key_L,
                actions.isOpen(), [*this, useStored] {
                    if (const QColor colour =
                            QColorDialog::getColor(canvas.display().drawingColour, &canvas);
                        colour.isValid())
                        QSettings().setValue("drawingColour", colour);
                    useStored();
                });
    const auto colouring = [*this](QHash<QString, QColor> Display::*colours) {
        return [*this, colours] {
            const QColor colour = QColorDialog::getColor(Qt::yellow, &canvas);
            for (const QString& id : colour.isValid() ? document.selection() : QStringList())
                canvas.changeDisplay([&](Display& display) { (display.*colours)[id] = colour; });
        };
    };
    actions.add("lineColour", tr("Line Colour of This Box…"), {}, actions.hasBox(),
                colouring(&Display::lineColours));
    actions.add("fillColour", tr("Fill Colour of This Box…"), {}, actions.hasBox(),
                colouring(&Display::fillColours));
}

} // namespace

void addViewActions(EditorActions& actions, Document& document, Canvas& canvas) {
    const ViewActions all{actions, document, canvas};
    all.addZoom();
    all.addBrightness();
    all.addVisibility();
    all.addColours();
}

} // namespace fvrt
