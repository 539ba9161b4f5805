#include "core/logs/log_formats.h"
#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

/// With the decoding and the choice of format, since console text is what remains after those.
void read_input(std::string_view input) {
    check_log(read_any_format(std::string(input), "input"));
}

}  // namespace twinrun::fuzz
