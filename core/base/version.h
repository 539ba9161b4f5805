#pragma once

#include <string>

namespace twinrun {

std::string twinrun_version();

}  // namespace twinrun
