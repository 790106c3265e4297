#include "ui/annotate/class_examples.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QPainter>

namespace fvrt {
namespace {

constexpr int gap = 4;
constexpr int imagesCompared = 60;

} // namespace

ClassExamples::ClassExamples(const Project& project, Thumbnails& crops, int count)
    : m_project(project), m_crops(crops), m_count(count) {
    named(this, "classExamples", tr("Examples of the class"));
    setFixedSize(count * (side + gap) - gap, side);
    connect(&crops, &Thumbnails::arrived, this, qOverload<>(&QWidget::update));
}

/// Large boxes that nothing hides show a class best.
void ClassExamples::showClass(const QString& name) {
    std::multimap<double, std::pair<QString, Box>, std::greater<>> best;
    for (int index = 0; index < m_project.imageCount() && best.size() < imagesCompared; ++index) {
        const ImageEntry& image = m_project.image(index);
        const auto merit = [&](const LabelBox& box) {
            const bool whole = !box.occluded && !cutByBorder(box.box, image.size);
            return box.label != name
                       ? 0
                       : std::min(box.box.width(), box.box.height()) * (whole ? 1 : 0.1);
        };
        const auto chosen = std::ranges::max_element(image.boxes, {}, merit);
        if (chosen != image.boxes.end() && chosen->label == name && image.lock.isEmpty())
            best.insert(
                {merit(*chosen),
                 {m_project.imageFile(index),
                  chosen->box.scaled(1.0 / image.size.width(), 1.0 / image.size.height())}});
    }
    m_examples.clear();
    for (auto next = best.begin(); next != best.end() && m_examples.size() < m_count; ++next)
        m_examples.append(next->second);
    update();
}

void ClassExamples::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.setPen(Theme::current().muted);
    if (m_examples.isEmpty())
        painter.drawText(rect(), Qt::AlignCenter, tr("No examples yet"));
    for (int i = 0; i < m_examples.size(); ++i) {
        const QRect place(i * (side + gap), 0, side, side);
        painter.fillRect(place, Theme::current().raised);
        painter.drawPixmap(place, m_crops.get(m_examples[i].first, m_examples[i].second));
    }
}

} // namespace fvrt
