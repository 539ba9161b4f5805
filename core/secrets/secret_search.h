#pragma once

#include <string_view>
#include <vector>

namespace twinrun {

/// The parts of a text that are credentials by their shape, or by the name that they are assigned
/// to. They point into the text, and may overlap. The time is linear in the text's length.
std::vector<std::string_view> find_secrets(std::string_view text);

}  // namespace twinrun
