#pragma once

#include <string_view>

namespace twinrun {

/// Puts "layer2" before "layer10".
bool naturally_before(std::string_view a, std::string_view b);

}  // namespace twinrun
