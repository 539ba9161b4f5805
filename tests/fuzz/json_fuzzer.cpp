#include "core/logs/log_formats.h"
#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

void read_input(std::string_view input) {
    const JsonLayout layout = find_json_layout(input);
    check_log(read_json(std::string(input), layout == JsonLayout::none ? JsonLayout::lines : layout,
                        "input"));
}

}  // namespace twinrun::fuzz
