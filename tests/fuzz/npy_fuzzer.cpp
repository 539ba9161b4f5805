#include "core/tensors/checkpoints/npy_file.h"
#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

void read_input(std::string_view input) {
    check_checkpoint(std::string(npy_magic).append(input));
}

}  // namespace twinrun::fuzz
