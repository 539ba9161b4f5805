#include "core/logs/log_formats.h"
#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

void read_input(std::string_view input) {
    if (const auto layout = find_table_layout(input)) {
        check_log(read_table(input, *layout, "input"));
    }
}

}  // namespace twinrun::fuzz
