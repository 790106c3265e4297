#pragma once

#include <QCoreApplication>
#include <QImage>

#include <memory>

struct heif_context;
struct heif_image_handle;

namespace fvrt {

/// The main picture of a HEIC or AVIF file, upright. Failures throw Error.
class Heif {
    Q_DECLARE_TR_FUNCTIONS(Heif)
public:
    /// By a file's first twelve bytes.
    static bool recognises(const QByteArray& start);

    explicit Heif(const QString& path);
    QSize size() const;
    QImage decode() const;

private:
    std::unique_ptr<heif_context, void (*)(heif_context*)> m_context;
    std::unique_ptr<heif_image_handle, void (*)(const heif_image_handle*)> m_handle;
};

} // namespace fvrt
