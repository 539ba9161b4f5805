#include "core/tensors/checkpoints/stored_tensor.h"

#include "core/base/error.h"
#include "core/base/import_limits.h"
#include "core/base/text.h"

namespace twinrun {

void check_tensor_count(std::size_t count, const std::string& file, std::size_t limit) {
    if (count > limit) {
        throw Error(file + " holds more than the " + std::to_string(limit) +
                    " tensors and values that a checkpoint may have: save less in it.");
    }
}

void check_expansion(const StoredTensors& tensors, std::uint64_t file_size,
                     const std::string& file) {
    std::uint64_t room = limits::gibibyte + file_size * limits::checkpoint_expansion;
    for (const StoredTensor& tensor : tensors) {
        if (tensor.values.size() > room) {
            throw Error(file + " has views of far more values than it holds, such as '" +
                        printable(tensor.name) + "': save the tensors that they are views of.");
        }
        room -= tensor.values.size();
    }
}

}  // namespace twinrun
