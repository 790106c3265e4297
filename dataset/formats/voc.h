#pragma once

#include "dataset/formats/file_labels.h"

namespace fvrt {

/// Pascal VOC's XML, as LabelImg writes it.
class Voc {
    Q_DECLARE_TR_FUNCTIONS(Voc)
public:
    /// Nothing if the file is sound XML of another kind, such as a camera's sidecar.
    static std::optional<FileLabels> read(const QByteArray& bytes, const ImageInfo& image);
    /// The name of the image that the file was made for.
    static QString imageName(const QByteArray& bytes);
    /// `bytes` with only those changes that `draft` asks for; empty ones give a new file.
    static QByteArray rewritten(const QByteArray& bytes, const ImageInfo& image,
                                const Draft& draft);
};

} // namespace fvrt
