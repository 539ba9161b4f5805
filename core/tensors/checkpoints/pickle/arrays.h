#pragma once

// Recognises the calls with which PyTorch and NumPy rebuild their arrays, and says where the values
// are.

#include <unordered_map>

#include "core/tensors/checkpoints/pickle/pickle.h"
#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun::pickle {

/// The memory behind PyTorch's tensors, which `torch.save` writes outside the pickle.
struct Storages {
    std::unordered_map<std::string, ByteSource> by_key;
    bool are_big_endian = false;
};

struct Saved {
    const Value* object = nullptr;
    Storages storages;
    std::uint64_t end = 0;  ///< The offset after its last byte.
};

/// Reads the format that `torch.save` wrote up to PyTorch 1.5, from after its first pickle on.
Saved read_old_format(Reader& reader, const ByteSource& source, const std::string& file);

/// Whether this is the pickle with which that format begins.
bool opens_old_format(const Value& first);

class Arrays {
public:
    Arrays(Storages storages, std::string file)
        : storages_(std::move(storages)), file_(std::move(file)) {}

    /// The result has no name yet. Empty unless the value is a tensor, a storage, an array or
    /// `bytes`.
    std::optional<StoredTensor> find(const Value& value);

private:
    struct Storage;

    std::optional<Storage> storage_of(const Value& value);
    std::optional<ByteSource> bytes_of(const Value& value);
    std::optional<StoredTensor> torch_tensor(const Value& call);
    std::optional<StoredTensor> numpy_array(const Value& dtype, const Value& shape,
                                            const Value& data, bool is_fortran);

    Storages storages_;
    std::string file_;
    /// Text is decoded once, however often the pickle refers to it.
    std::unordered_map<const Value*, ByteSource> decoded_;
    std::unordered_map<const Value*, std::shared_ptr<const Storage>> inline_storages_;
};

/// The item of a list. It is None if there is no such item, or no list.
const Value& item(const Value* list, std::size_t index);

}  // namespace twinrun::pickle
