#include "dataset/core/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace fvrt {
namespace {

[[noreturn]] void throwLastError(const std::filesystem::path& path) {
    throw std::system_error(errno, std::generic_category(), path.string());
}

int openFile(const std::filesystem::path& path, int flags) {
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
    if (descriptor < 0)
        throwLastError(path);
    return descriptor;
}

class File {
public:
    File(const std::filesystem::path& path, int flags)
        : m_path(path), m_descriptor(openFile(path, flags)) {}
    ~File() { ::close(m_descriptor); }
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    std::string read(std::uintmax_t offset, std::size_t count) const {
        std::string bytes(count, '\0');
        std::size_t done = 0;
        while (done < count) {
            const ssize_t got = ::pread(m_descriptor, bytes.data() + done, count - done,
                                        static_cast<off_t>(offset + done));
            if (got < 0)
                throwLastError(m_path);
            if (got == 0)
                break;
            done += static_cast<std::size_t>(got);
        }
        bytes.resize(done);
        return bytes;
    }

    void write(std::string_view bytes) const {
        while (!bytes.empty()) {
            const ssize_t written = ::write(m_descriptor, bytes.data(), bytes.size());
            if (written < 0)
                throwLastError(m_path);
            bytes.remove_prefix(static_cast<std::size_t>(written));
        }
        if (::fdatasync(m_descriptor) != 0)
            throwLastError(m_path);
    }

private:
    std::filesystem::path m_path;
    int m_descriptor;
};

struct flock wholeFile() {
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_whence = SEEK_SET;
    return range;
}

} // namespace

std::string readFile(const std::filesystem::path& path, std::uintmax_t limit,
                     std::uintmax_t offset) {
    const File file(path, O_RDONLY);
    if (std::filesystem::is_directory(path))
        throw std::system_error(EISDIR, std::generic_category(), path.string());
    const std::uintmax_t size = std::filesystem::file_size(path);
    if (size <= offset)
        return {};
    if (size - offset > limit)
        throw std::runtime_error(path.string() + ": larger than the limit of " +
                                 std::to_string(limit >> 20) + " MB");
    return file.read(offset, size - offset);
}

void replaceFile(const std::filesystem::path& path, std::string_view bytes) {
    std::filesystem::path partial = path;
    partial += ".partial";
    try {
        File(partial, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
        std::filesystem::rename(partial, path);
    } catch (...) {
        ::unlink(partial.c_str());
        throw;
    }
}

void appendLines(const std::filesystem::path& path, std::string_view lines) {
    const File file(path, O_RDWR | O_CREAT | O_APPEND);
    const std::uintmax_t size = std::filesystem::file_size(path);
    if (size > 0 && file.read(size - 1, 1) != "\n")
        file.write("\n");
    file.write(lines);
}

FileLock::FileLock(const std::filesystem::path& path)
    : m_descriptor(openFile(path, O_RDWR | O_CREAT)) {
    struct flock range = wholeFile();
    m_acquired = ::fcntl(m_descriptor, F_OFD_SETLK, &range) == 0;
}

FileLock::~FileLock() {
    ::close(m_descriptor);
}

bool FileLock::isHeld(const std::filesystem::path& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct flock range = wholeFile();
    const bool held = ::fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    ::close(descriptor);
    return held;
}

} // namespace fvrt
