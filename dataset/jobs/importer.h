#pragma once

#include "dataset/project/project.h"

namespace fvrt {

/// Labels from outside a project, matched to its images by name. Failures throw Error.
class Importer {
    Q_DECLARE_TR_FUNCTIONS(Importer)
public:
    /// `source` is a COCO, CVAT, labelme or CreateML file, or a folder of labels in any format.
    /// `images` are the project's.
    Importer(const QString& source, const QStringList& images);

    struct Result {
        int images = 0;
        int boxes = 0;
        int kept = 0; ///< images that had other boxes, and keep them
        std::vector<Problem> problems;
    };
    /// What is replaced stays in the images' histories.
    Result apply(Bookkeeper& books, bool replace, const QString& author) const;

    /// One image's boxes in a file of any format, whatever image it names.
    static FileLabels labelsIn(const QString& file, const ImageInfo& image,
                               const QStringList& classes);

private:
    struct Source {
        QString file;
        FileLabels labels = {};
        bool unread = false; ///< one image's file, which needs that image's size
    };

    QHash<QString, Source> m_sources; ///< by the project's image
    std::vector<Problem> m_problems;
};

} // namespace fvrt
