#include "dataset/images/heif.h"

#include "dataset/error.h"

#include <libheif/heif.h>

namespace fvrt {
namespace {

void check(const heif_error& error) {
    if (error.code != heif_error_Ok)
        throw Error(
            Heif::tr("not a readable image (%1)").arg(QString::fromUtf8(error.message).trimmed()));
}

heif_context* newContext() {
    [[maybe_unused]] static const heif_error loaded = heif_init(nullptr);
    return heif_context_alloc();
}

} // namespace

bool Heif::recognises(const QByteArray& start) {
    return start.mid(4, 4) == "ftyp";
}

Heif::Heif(const QString& path)
    : m_context(newContext(), heif_context_free), m_handle(nullptr, heif_image_handle_release) {
    check(
        heif_context_read_from_file(m_context.get(), QFile::encodeName(path).constData(), nullptr));
    heif_image_handle* handle = nullptr;
    check(heif_context_get_primary_image_handle(m_context.get(), &handle));
    m_handle.reset(handle);
}

QSize Heif::size() const {
    return {heif_image_handle_get_width(m_handle.get()),
            heif_image_handle_get_height(m_handle.get())};
}

QImage Heif::decode() const {
    const std::unique_ptr<heif_decoding_options, void (*)(heif_decoding_options*)> options(
        heif_decoding_options_alloc(), heif_decoding_options_free);
    options->convert_hdr_to_8bit = 1;
    heif_image* decoded = nullptr;
    check(heif_decode_image(m_handle.get(), &decoded, heif_colorspace_RGB,
                            heif_chroma_interleaved_RGB, options.get()));
    const std::unique_ptr<heif_image, void (*)(const heif_image*)> owner(decoded,
                                                                         heif_image_release);
    int stride = 0;
    const uchar* pixels = heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
    return QImage(pixels, heif_image_get_width(decoded, heif_channel_interleaved),
                  heif_image_get_height(decoded, heif_channel_interleaved), stride,
                  QImage::Format_RGB888)
        .convertToFormat(QImage::Format_RGB32);
}

} // namespace fvrt
