#include "ui/annotate/image_rows.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QPainter>

namespace fvrt {
namespace {

constexpr int thumbnailSide = 44;

} // namespace

bool ImageModel::setImages(std::vector<int> images) {
    if (images == m_images)
        return false;
    beginResetModel();
    m_images = std::move(images);
    endResetModel();
    return true;
}

int ImageModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_images.size());
}

QVariant ImageModel::data(const QModelIndex& index, int role) const {
    const ImageEntry& image = m_project.image(m_images[index.row()]);
    if (role == Qt::UserRole)
        return m_images[index.row()];
    if (role == Qt::DisplayRole)
        return nameOf(image.path);
    if (role != Qt::ToolTipRole && role != Qt::AccessibleTextRole)
        return {};
    const QString description =
        image.path + '\n' + Review::title(image.status()) +
        (image.problems.empty() ? QString() : '\n' + image.problems.front().message);
    return role == Qt::ToolTipRole ? plainTip(description) : description;
}

ImageDelegate::ImageDelegate(const Project& project, QWidget* viewport)
    : QStyledItemDelegate(viewport), m_project(project), m_thumbnails(2 * thumbnailSide) {
    for (int status = 0; status < statusCount; ++status)
        m_icons.append(statusIcon(static_cast<Status>(status)));
    connect(&m_thumbnails, &Thumbnails::arrived, viewport, qOverload<>(&QWidget::update));
}

void ImageDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                          const QModelIndex& index) const {
    const Theme& theme = Theme::current();
    const int position = index.data(Qt::UserRole).toInt();
    const ImageEntry& image = m_project.image(position);
    painter->save();
    painter->setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    painter->setPen(Qt::NoPen);
    painter->setBrush(option.state & QStyle::State_Selected ? theme.selection : theme.panel);
    painter->drawRoundedRect(option.rect, 5, 5);
    const QRect picture(option.rect.topLeft() + QPoint(4, 4), QSize(thumbnailSide, thumbnailSide));
    painter->fillRect(picture, theme.raised);
    painter->drawPixmap(picture, m_thumbnails.get(m_project.imageFile(position)));

    QRect line(picture.right() + 9, picture.top() + 1, option.rect.right() - picture.right() - 12,
               thumbnailSide / 2 - 1);
    const auto write = [&](const QString& text, const QColor& colour, Qt::TextElideMode mode) {
        painter->setPen(colour);
        painter->drawText(line, Qt::AlignVCenter | Qt::TextSingleLine,
                          option.fontMetrics.elidedText(text, mode, line.width()));
    };
    write(nameOf(image.path), image.problems.empty() ? theme.text : theme.warning, Qt::ElideMiddle);
    line.translate(0, line.height());
    if (image.indexed) {
        m_icons[static_cast<int>(image.status())].paint(
            painter, QRect(line.left() - 2, line.center().y() - 7, 16, 16));
        line.setLeft(line.left() + 17);
        const QString status = Review::title(image.status());
        write(image.boxes.empty() ? status : tr("%1 · %L2").arg(status).arg(image.boxes.size()),
              theme.muted, Qt::ElideRight);
    }
    painter->restore();
}

} // namespace fvrt
