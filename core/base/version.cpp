#include "core/base/version.h"

namespace twinrun {

std::string twinrun_version() {
    return TWINRUN_VERSION;
}

}  // namespace twinrun
