#pragma once

#include "dataset/images/image_scan.h"
#include "dataset/project/layout.h"
#include "dataset/project/settings.h"

namespace fvrt {

/// Where each image's label file is, or would be. Images are named relative to the root, and
/// label files absolutely.
class LabelPlaces {
    Q_DECLARE_TR_FUNCTIONS(LabelPlaces)
public:
    LabelPlaces(QString root, const Layout& layout, const FolderScan& scan);

    /// In the order in which they count.
    QStringList existing(const QString& image) const;
    /// A file that could as well belong to a namesake in another folder, or empty.
    QString contested(const QString& image) const;
    QString home(const QString& image, Format format) const;
    bool isPlaceFor(const QString& image, const QString& path) const;
    /// The images whose label files would have the same name, if there are several.
    QStringList sharing(const QString& image) const {
        return m_sharing.value(withoutSuffix(image));
    }

    /// The format that most images have a file in, or else YOLO.
    Format prevailingFormat() const;
    /// The text files that are named after no image, relative to the root.
    const QStringList& strays() const { return m_strays; }
    /// Folders of label files that no image looks in.
    std::vector<Problem> problems() const;

private:
    /// What a folder holds of files that are named after images.
    struct LabelFolder {
        std::array<int, formats.size()> counts{};
        std::array<QString, formats.size()> examples;

        void add(const QString& file);
    };

    void adoptOddNames(const QStringList& files, const QStringList& images);
    /// Paths without a suffix.
    QStringList stems(const QString& image) const;

    QString m_root;
    const Layout& m_layout;
    QStringList m_images;            ///< keeps the text that the next points into
    QHash<QStringView, int> m_names; ///< how many images have each stem, whatever their folder
    QHash<QString, QStringList> m_sharing;
    QHash<QStringView, QList<QStringView>> m_namesakes; ///< their folders, by stem
    QHash<QString, QString> m_oddlyNamed;               ///< by the folded path that they stand for
    QStringList m_strays;
    QSet<QString> m_imageFolders;
    QMap<QString, LabelFolder> m_labelFolders;
};

} // namespace fvrt
