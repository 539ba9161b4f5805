#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

void read_input(std::string_view input) {
    check_checkpoint(std::string("PK\x03\x04").append(input));
}

}  // namespace twinrun::fuzz
