#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

// Durable file access. Every function throws std::runtime_error naming the file and the cause.
namespace fvrt {

/// The bytes from `offset` to the end. More than `limit` bytes are refused.
std::string readFile(const std::filesystem::path& path, std::uintmax_t limit,
                     std::uintmax_t offset = 0);

/// Writes beside `path`, syncs and renames, so that readers see the old bytes or the new.
void replaceFile(const std::filesystem::path& path, std::string_view bytes);

/// Appends newline-terminated `lines` and syncs. A last line that was cut short is closed first,
/// so that it cannot swallow the new ones.
void appendLines(const std::filesystem::path& path, std::string_view lines);

/// An exclusive lock that ends with its holder, however the holder ends.
class FileLock {
public:
    explicit FileLock(const std::filesystem::path& path);
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

    bool acquired() const { return m_acquired; }
    /// Looks without taking the lock.
    static bool isHeld(const std::filesystem::path& path);

private:
    int m_descriptor;
    bool m_acquired = false;
};

} // namespace fvrt
