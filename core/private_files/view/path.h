#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace twinrun::files {

/// A path that never allocates. Programs open files from signal handlers, after vfork, and while
/// their allocator is starting up, and malloc must not be called at any of those times.
///
/// Text that does not fit is cut at a length that the kernel refuses as too long.
class Path {
public:
    Path() { cut_to(0); }
    Path(std::initializer_list<std::string_view> pieces) : Path() {
        for (const std::string_view piece : pieces) {
            append(piece);
        }
    }

    Path& append(std::string_view piece) {
        cut_to(size_ + piece.copy(text_.data() + size_, PATH_MAX - size_));
        return *this;
    }

    Path& append_number(std::uint64_t number) {
        std::array<char, 20> digits{};
        return append({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
    }

    void cut_to(std::size_t size) {
        size_ = size;
        text_[size] = '\0';
    }

    /// For a system call that fills it with up to PATH_MAX bytes. Call `cut_to` afterwards.
    char* data() { return text_.data(); }

    [[nodiscard]] const char* c_str() const { return text_.data(); }
    [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    std::array<char, PATH_MAX + 1> text_;
    std::size_t size_ = 0;
};

/// The part after the last slash.
constexpr std::string_view name_in(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

/// For an absolute path. The root folder is the empty string, so that a name can be appended to it.
constexpr std::string_view parent_of(std::string_view path) {
    return path.substr(0, path.empty() ? 0 : path.rfind('/'));
}

/// Also true for the folder itself.
constexpr bool is_inside(std::string_view path, std::string_view folder) {
    return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

}  // namespace twinrun::files
