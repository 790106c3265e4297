#include "ui/common/theme.h"

#include "dataset/formats/text_file.h"

#include <QApplication>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>
#include <QWidget>

#include <cmath>

namespace fvrt {
namespace {

Theme& active() {
    static Theme theme = Theme::make(true);
    return theme;
}

/// Calls draw(painter) on a square of 24 units, fine enough for any screen.
template <typename Draw>
QPixmap drawn(const Draw& draw) {
    QPixmap pixmap(72, 72);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.scale(3, 3);
    draw(painter);
    return pixmap;
}

QPalette paletteOf(const Theme& theme) {
    QPalette palette(theme.raised, theme.window);
    for (const auto role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.faint);
    }
    palette.setColor(QPalette::Base, theme.panel);
    palette.setColor(QPalette::Highlight, theme.selection);
    palette.setColor(QPalette::PlaceholderText, theme.muted);
    return palette;
}

QString styleSheetOf(const Theme& theme) {
    const QMap<QString, QColor> colours{{"window", theme.window},
                                        {"panel", theme.panel},
                                        {"raised", theme.raised},
                                        {"line", theme.line},
                                        {"text", theme.text},
                                        {"muted", theme.muted},
                                        {"faint", theme.faint},
                                        {"accent", theme.accent},
                                        {"onAccent", theme.onAccent},
                                        {"selection", theme.selection},
                                        {"warningFill", theme.warningFill}};
    QString sheet = readText(":/style.qss");
    for (auto colour = colours.cbegin(); colour != colours.cend(); ++colour)
        sheet.replace('@' + colour.key(), colour->name());
    return sheet;
}

} // namespace

Theme Theme::make(bool dark) {
    if (dark)
        return {true,      "#0e1113", "#15191c", "#1c2125", "#282f34", "#323a40", "#e6eaed",
                "#9aa5ad", "#59636b", "#4cc38a", "#07180f", "#25463a", "#f0b440", "#41361b"};
    return {false,     "#dde2e5", "#f3f5f6", "#ffffff", "#eceff1", "#d5dbdf", "#1b2226",
            "#5b6770", "#aab3ba", "#187f52", "#ffffff", "#cfeadd", "#a86400", "#fdf0cf"};
}

const Theme& Theme::current() {
    return active();
}

void Theme::apply(bool dark, QWidget* window) {
    active() = make(dark);
    QApplication::setStyle("Fusion");
    QApplication::setPalette(paletteOf(active()));
    QApplication::setWindowIcon(QIcon(":/logo.svg"));
    window->setStyleSheet(styleSheetOf(active()));
}

QIcon icon(const QString& name) {
    static QSvgRenderer& icons = *new QSvgRenderer(QString(":/icons.svg")); // parsed once
    const auto tinted = [&](const QColor& colour) {
        return drawn([&](QPainter& painter) {
            icons.render(&painter, name, icons.boundsOnElement(name));
            painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
            painter.fillRect(0, 0, 24, 24, colour);
        });
    };
    QIcon result(tinted(Theme::current().text));
    result.addPixmap(tinted(Theme::current().faint), QIcon::Disabled);
    return result;
}

QColor classColour(qsizetype position) {
    // No leaf green, and the first, which a project of one class uses, is no fruit's colour.
    static const QList<QColor> first{"#4fd8ff", "#ff7ad9", "#ffa53d", "#a99bff",
                                     "#7dffd4", "#ffe45e", "#ff5d73", "#5c9dff"};
    if (position >= 0 && position < first.size())
        return first[position];
    const double turn = std::fmod(0.381966 * static_cast<double>(std::abs(position)), 1.0);
    const double hue = std::fmod(0.45 + 0.75 * turn, 1.0);
    return QColor::fromHsvF(static_cast<float>(hue), position / 8 % 2 == 0 ? 0.68F : 0.36F, 1);
}

QIcon swatch(const QColor& colour, const QString& key) {
    const QPixmap pixmap = drawn([&](QPainter& painter) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawRoundedRect(key.isEmpty() ? QRectF(4, 4, 16, 16) : QRectF(0, 0, 24, 24), 4, 4);
        QFont font = painter.font();
        font.setPixelSize(18);
        font.setBold(true);
        painter.setFont(font);
        painter.setPen(Qt::black);
        painter.drawText(QRect(0, 0, 24, 24), Qt::AlignCenter, key);
    });
    QIcon result(pixmap);
    result.addPixmap(pixmap, QIcon::Selected);
    return result;
}

QColor statusColour(Status status) {
    const Theme& theme = Theme::current();
    const QList<QColor> colours{theme.faint, theme.warning, theme.muted,  "#4d9be8",
                                "#ee6a55",   "#a585f0",     theme.accent, "#e8559b"};
    return colours[static_cast<int>(status)];
}

QIcon statusIcon(Status status) {
    // The strokes inside the disc, for the states that have any.
    static const QMap<Status, QPolygonF> marks{
        {Status::Submitted, QPolygonF({{10.5, 8}, {14.5, 12}, {10.5, 16}})},
        {Status::Returned, QPolygonF({{13.5, 8}, {9.5, 12}, {13.5, 16}})},
        {Status::Accepted, QPolygonF({{8, 12}, {11, 15}, {16, 9}})},
        {Status::Approved, QPolygonF({{8, 12}, {11, 15}, {16, 9}})},
        {Status::Conflict,
         QPolygonF({{8.5, 8.5}, {15.5, 15.5}, {12, 12}, {15.5, 8.5}, {8.5, 15.5}})}};
    const QPixmap pixmap = drawn([&](QPainter& painter) {
        const QColor colour = statusColour(status);
        const bool filled = status == Status::Labelled || status == Status::Approved;
        const QRectF disc = marks.contains(status) ? QRectF(3, 3, 18, 18) : QRectF(6, 6, 12, 12);
        painter.setPen(QPen(colour, 2, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter.setBrush(filled ? QBrush(colour) : QBrush());
        painter.drawEllipse(disc);
        if (status == Status::InProgress) {
            painter.setBrush(colour);
            painter.drawPie(disc, 90 * 16, 180 * 16);
        }
        if (filled)
            painter.setPen(QPen(Theme::current().panel, 2.4, Qt::SolidLine, Qt::RoundCap));
        painter.drawPolyline(marks.value(status));
    });
    QIcon result(pixmap);
    result.addPixmap(pixmap, QIcon::Selected);
    return result;
}

} // namespace fvrt
