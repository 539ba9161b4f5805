#include "core/tensors/checkpoints/stored_tensor.h"

#include "core/base/error.h"
#include "core/base/import_limits.h"

namespace twinrun {

void check_tensor_count(std::size_t count, const std::string& file) {
    if (count > limits::checkpoint_tensors) {
        throw Error(file + " holds more than the " + std::to_string(limits::checkpoint_tensors) +
                    " tensors and values that a checkpoint may have: compare it in parts.");
    }
}

}  // namespace twinrun
