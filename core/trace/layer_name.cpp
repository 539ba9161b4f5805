#include "core/trace/layer_name.h"

#include <algorithm>

#include "core/base/text.h"

namespace twinrun {
namespace {

/// If the text is exactly `before`, a number and `after`, returns that number.
std::optional<int> number_between(std::string_view text, std::string_view before,
                                  std::string_view after) {
    if (!text.starts_with(before) || !text.substr(before.size()).ends_with(after)) {
        return std::nullopt;
    }
    const std::string_view digits =
        text.substr(before.size(), text.size() - before.size() - after.size());
    const auto number = parse_number<int>(digits);
    // Any other spelling, such as "02", is part of a name.
    return number >= 0 && std::to_string(number.value_or(0)) == digits ? number : std::nullopt;
}

/// Takes a number of at least `least`, such as "#2", off the end of the text.
std::optional<int> take_suffix(std::string_view& text, std::string_view before,
                               std::string_view after, int least) {
    const std::size_t start = std::min(text.rfind(before), text.size());
    const auto number = number_between(text.substr(start), before, after);
    if (number < least) {
        return std::nullopt;
    }
    text.remove_suffix(text.size() - start);
    return number;
}

}  // namespace

std::string LayerNameParts::text() const {
    return (rank == no_rank ? "" : "rank" + std::to_string(rank) + "/") + name +
           (call == 1 ? "" : "#" + std::to_string(call)) +
           (output == 0 ? "" : "[" + std::to_string(output) + "]");
}

LayerNameParts LayerNameParts::parse(std::string_view text) {
    LayerNameParts parts;
    const std::string_view prefix = text.substr(0, text.find('/') + 1);
    if (const auto rank = number_between(prefix, "rank", "/")) {
        parts.rank = *rank;
        text.remove_prefix(prefix.size());
    }
    parts.output = take_suffix(text, "[", "]", 1).value_or(0);
    parts.call = take_suffix(text, "#", "", 2).value_or(1);
    parts.name = text;
    return parts;
}

}  // namespace twinrun
