#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/trace/symbol.h"

namespace twinrun {

struct LayoutParts {
    using Sizes = std::vector<std::int64_t>;

    /// The element type or, for a tensor that cannot be read, its kind, as in "quantized".
    std::string dtype;
    std::optional<Sizes> shape;    ///< Unknown for a tensor that cannot be read.
    std::optional<Sizes> strides;  ///< Also unknown for a tensor from a checkpoint.

    /// Whether it is known to have no more than one element.
    [[nodiscard]] bool is_one_number() const {
        return shape && std::ranges::all_of(*shape, [](std::int64_t size) { return size <= 1; });
    }

    /// 0 if the shape is unknown.
    [[nodiscard]] std::uint64_t element_count() const;

    /// As in "float32[2,3] strides[3,1]".
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::string text_without_strides() const;
    static LayoutParts parse(std::string_view text);
};

using Layout = Interned<LayoutParts>;

}  // namespace twinrun
