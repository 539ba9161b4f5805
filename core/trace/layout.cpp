#include "core/trace/layout.h"

#include <functional>
#include <numeric>

#include "core/base/text.h"

namespace twinrun {
namespace {

using Sizes = LayoutParts::Sizes;

std::string bracketed(const Sizes& sizes) {
    std::string text;
    for (const std::int64_t size : sizes) {
        text += (text.empty() ? "" : ",") + std::to_string(size);
    }
    return "[" + text + "]";
}

/// Reads the numbers up to the closing bracket.
Sizes sizes_in(std::string_view text) {
    Sizes sizes;
    for (const std::string& part : split(text.substr(0, text.find(']')), ',')) {
        if (const auto size = parse_number<std::int64_t>(part)) {
            sizes.push_back(*size);
        }
    }
    return sizes;
}

}  // namespace

std::uint64_t LayoutParts::element_count() const {
    return shape
               ? std::accumulate(shape->begin(), shape->end(), std::uint64_t{1}, std::multiplies())
               : 0;
}

std::string LayoutParts::text() const {
    return text_without_strides() + (strides ? " strides" + bracketed(*strides) : "");
}

std::string LayoutParts::text_without_strides() const {
    return dtype + (shape ? bracketed(*shape) : "");
}

LayoutParts LayoutParts::parse(std::string_view text) {
    const std::vector<std::string> parts = split(text, '[');
    return {parts.empty() ? "" : parts[0],
            parts.size() > 1 ? std::optional(sizes_in(parts[1])) : std::nullopt,
            parts.size() > 2 ? std::optional(sizes_in(parts[2])) : std::nullopt};
}

}  // namespace twinrun
