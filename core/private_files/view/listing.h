#pragma once

#include <dirent.h>

#include <span>
#include <vector>

#include "core/private_files/view/view.h"

namespace twinrun::files {

/// The entries of a folder, in the records that getdents64 returns.
class Listing {
public:
    /// Reads an open folder bit by bit, as it really is. The descriptor stays the caller's.
    explicit Listing(int descriptor) : descriptor_(descriptor) {}

    /// Reads a folder of the view at once. The real files come first and keep their order, on which
    /// a program's results may depend.
    Listing(const View& view, const Entry& folder);

    /// Null at the end, or after an error. It stays valid until the next call.
    dirent64* next();

    /// Moves as many of the next records as fit into the buffer, and returns their size in bytes.
    std::size_t take(std::span<char> buffer);

    [[nodiscard]] long error() const { return error_; }

private:
    [[nodiscard]] dirent64* current();

    int descriptor_ = -1;
    std::vector<char> records_;
    std::size_t position_ = 0;
    long error_ = 0;
};

inline bool is_dot_or_dots(std::string_view name) {
    return name == "." || name == "..";
}

}  // namespace twinrun::files
