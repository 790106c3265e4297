#pragma once

#include "dataset/formats/file_labels.h"
#include "dataset/formats/json_tree.h"

namespace fvrt {

/// Apple's CreateML JSON, as LabelImg writes it: a list with an entry for each image.
class CreateMl {
    Q_DECLARE_TR_FUNCTIONS(CreateMl)
public:
    static bool isOne(const JsonTree& file);
    static QString imageName(const JsonTree& entry);
    /// An entry's boxes as they are written.
    static FileLabels labelsOf(const JsonTree& entry);

    /// Nothing if the file has no entry for the image.
    static std::optional<FileLabels> read(const JsonTree& file, const ImageInfo& image);
    /// `file`, which may be null, with only those changes that `draft` asks for.
    static QByteArray rewritten(JsonTree file, const ImageInfo& image, const Draft& draft);
};

} // namespace fvrt
