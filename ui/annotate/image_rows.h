#pragma once

#include "dataset/project/project.h"
#include "ui/annotate/thumbnails.h"

#include <QAbstractListModel>
#include <QStyledItemDelegate>

namespace fvrt {

/// Some of a project's images, as a list.
class ImageModel : public QAbstractListModel {
    Q_OBJECT
public:
    ImageModel(const Project& project, QObject* parent)
        : QAbstractListModel(parent), m_project(project) {}

    /// In ascending order.
    const std::vector<int>& images() const { return m_images; }
    /// Returns whether the rows are others than before.
    bool setImages(std::vector<int> images);

    int rowCount(const QModelIndex& parent) const override;
    /// The user role is the image's position in the project.
    QVariant data(const QModelIndex& index, int role) const override;

private:
    const Project& m_project;
    std::vector<int> m_images;
};

/// Draws such a row: a thumbnail, the name, and the status.
class ImageDelegate : public QStyledItemDelegate {
    Q_OBJECT
public:
    static constexpr int rowHeight = 52;

    ImageDelegate(const Project& project, QWidget* viewport);
    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;

private:
    const Project& m_project;
    mutable Thumbnails m_thumbnails;
    QList<QIcon> m_icons;
};

} // namespace fvrt
