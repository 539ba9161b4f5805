#include "core/logs/log_formats.h"
#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

/// Also covers decoding and format detection, as console text is whatever fits no other format.
void read_input(std::string_view input) {
    check_log(read_any_format(std::string(input), "input"));
}

}  // namespace twinrun::fuzz
