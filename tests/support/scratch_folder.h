#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/error.h"

namespace twinrun::test {

/// An empty folder that is removed with this object.
class ScratchFolder {
public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

    /// Sorted.
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& content);

/// Matches a callable that throws an Error with these words in it.
inline auto fails_with(const std::string& words) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

/// The value of an optional that the test expects to be there.
template <class T>
T present(const std::optional<T>& value) {
    if (!value) {
        throw std::logic_error("Expected a value.");
    }
    return *value;
}

}  // namespace twinrun::test
