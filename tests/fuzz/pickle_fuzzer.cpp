#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

/// The old format of `torch.save` has no checksums, so each change reaches the reader of pickles.
void read_input(std::string_view input) {
    check_checkpoint(std::string("\x80\x02").append(input));
}

}  // namespace twinrun::fuzz
