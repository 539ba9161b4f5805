#pragma once

#include <string>
#include <vector>

#include "core/base/import_limits.h"
#include "core/tensors/checkpoints/value_view.h"

namespace twinrun {

enum class StoredKind : std::uint8_t {
    tensor,
    value,    ///< Plain numbers or text, such as an epoch or a learning rate.
    file,     ///< All the bytes of a file that lies in a checkpoint's folder.
    skipped,  ///< Like `unread`, but it may be missing from the other checkpoint.
    unread    ///< Its `type` says what it is, such as the class of an object. It has no values.
};

/// One thing that a checkpoint holds, and where its values are. They have not been read yet.
struct StoredTensor {
    std::string name;
    std::string type;  ///< As PyTorch names it, such as "float32"; or "text", "bytes" or "file".
    std::vector<std::int64_t> shape;
    ValueView values;
    StoredKind kind = StoredKind::tensor;
};

/// All the bytes of a source, as they are, in one dimension.
inline StoredTensor stored_bytes(std::string name, std::string type, const ByteSource& bytes,
                                 StoredKind kind = StoredKind::value) {
    const auto size = static_cast<std::int64_t>(bytes.size);
    return {std::move(name), std::move(type), {size}, ValueView(bytes), kind};
}

inline StoredTensor stored_text(std::string name, std::string text) {
    return stored_bytes(std::move(name), "text",
                        bytes_in_memory(std::make_shared<std::string>(std::move(text))));
}

using StoredTensors = std::vector<StoredTensor>;

/// Throws if `count` is more than a checkpoint may hold.
void check_tensor_count(std::size_t count, const std::string& file,
                        std::size_t limit = limits::checkpoint_tensors);

/// Throws if their values are far more than a file of that size can hold.
void check_expansion(const StoredTensors& tensors, std::uint64_t file_size,
                     const std::string& file);

}  // namespace twinrun
