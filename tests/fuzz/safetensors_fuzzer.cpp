#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

/// The header is taken to end at the first NUL, so that mutations can change its length.
void read_input(std::string_view input) {
    const std::uint64_t length = std::min(input.find('\0'), input.size());
    check_checkpoint(
        std::string(reinterpret_cast<const char*>(&length), sizeof(length)).append(input));
}

}  // namespace twinrun::fuzz
