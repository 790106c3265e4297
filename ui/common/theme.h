#pragma once

#include "dataset/project/review.h"

#include <QColor>
#include <QIcon>

namespace fvrt {

/// The window's colours.
struct Theme {
    bool dark = true;
    QColor backdrop; ///< behind the image
    QColor window, panel, raised, line;
    QColor text, muted, faint;
    QColor accent, onAccent, selection;
    QColor warning, warningFill;

    static Theme make(bool dark);
    static const Theme& current();
    /// Widgets that exist keep their icons and plots as they were. The style sheet is the window's,
    /// since the application's would restyle a widget each time it is put into another.
    static void apply(bool dark, QWidget* window);
};

/// An icon of resources/icons.svg in the text colour.
QIcon icon(const QString& name);
/// Neighbouring positions in the class list get colours far apart.
QColor classColour(qsizetype position);
/// With a key's name on it, if one is given.
QIcon swatch(const QColor& colour, const QString& key = {});
QColor statusColour(Status status);
/// Differs in shape as well as colour.
QIcon statusIcon(Status status);

} // namespace fvrt
