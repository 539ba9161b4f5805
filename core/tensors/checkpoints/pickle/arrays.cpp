#include "core/tensors/checkpoints/pickle/arrays.h"

#include <algorithm>
#include <array>

#include "core/base/import_limits.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/npy_file.h"

namespace twinrun::pickle {
namespace {

struct TorchType {
    std::string_view name;
    std::string_view storage;  ///< Newer types have none, and are named in the tensor's call.
    std::uint64_t size = 1;
};

constexpr auto torch_types = std::to_array<TorchType>({{"float64", "Double", 8},
                                                       {"float32", "Float", 4},
                                                       {"float16", "Half", 2},
                                                       {"bfloat16", "BFloat16", 2},
                                                       {"int64", "Long", 8},
                                                       {"int32", "Int", 4},
                                                       {"int16", "Short", 2},
                                                       {"int8", "Char", 1},
                                                       {"uint8", "Byte", 1},
                                                       {"uint8", "Untyped", 1},
                                                       {"bool", "Bool", 1},
                                                       {"complex128", "ComplexDouble", 16},
                                                       {"complex64", "ComplexFloat", 8},
                                                       {"qint32", "QInt32", 4},
                                                       {"qint8", "QInt8", 1},
                                                       {"quint8", "QUInt8", 1},
                                                       {"quint4x2", "QUInt4x2", 1},
                                                       {"quint2x4", "QUInt2x4", 1},
                                                       {"complex32", "", 4},
                                                       {"uint64", "", 8},
                                                       {"uint32", "", 4},
                                                       {"uint16", "", 2}});

/// Takes a global such as `torch.FloatStorage` or `torch.float8_e5m2`.
std::optional<ElementType> torch_type(const Value& global, bool is_big_endian) {
    if (global.kind != Kind::global || !global.text().starts_with("torch.")) {
        return std::nullopt;
    }
    const std::string name(global.text().substr(global.text().rfind('.') + 1));
    if (name.starts_with("float8_") || name.starts_with("float4_")) {
        return ElementType{name, {1}};
    }
    for (const auto& [type, storage, size] : torch_types) {
        if (name == type || (!storage.empty() && name == std::string(storage) + "Storage")) {
            return ElementType{
                std::string(type),
                {size, type.starts_with("complex") ? size / 2 : size, is_big_endian}};
        }
    }
    return std::nullopt;
}

std::optional<std::vector<std::int64_t>> sizes_in(const Value& list) {
    if (list.kind != Kind::list || list.items.size() > limits::tensor_dimensions) {
        return std::nullopt;
    }
    std::vector<std::int64_t> sizes;
    for (const Value* const size : list.items) {
        if (size->kind != Kind::integer) {
            return std::nullopt;
        }
        sizes.push_back(static_cast<std::int64_t>(size->bits));
    }
    return sizes;
}

/// Protocol 2 has no instruction for bytes, and writes each as the character of that number.
std::string latin1_of(std::string_view utf8) {
    std::string bytes;
    for (std::size_t at = 0; at < utf8.size(); ++at) {
        const auto lead = static_cast<unsigned char>(utf8[at]);
        const bool is_pair = lead >= 0x80 && at + 1 < utf8.size();
        bytes += is_pair ? static_cast<char>(lead << 6 | (utf8[++at] & 0x3f)) : utf8[at];
    }
    return bytes;
}

bool calls(const Value& value, std::string_view function) {
    return value.kind == Kind::call && value.text() == function;
}

/// NumPy has moved its functions between modules.
bool calls_numpy(const Value& value, std::string_view function) {
    return value.kind == Kind::call && value.text().starts_with("numpy.") &&
           value.text().substr(value.text().rfind('.') + 1) == function;
}

std::string key_of(const Value& key) {
    return std::string(key.text().substr(0, limits::tensor_name_bytes));
}

}  // namespace

const Value& item(const Value* list, std::size_t index) {
    static const Value none;
    return list != nullptr && list->kind == Kind::list && index < list->items.size()
               ? *list->items[index]
               : none;
}

bool opens_old_format(const Value& first) {
    return first.kind == Kind::big_integer &&
           first.text() == "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
}

Saved read_old_format(Reader& reader, const ByteSource& source, const std::string& file) {
    reader.next();  // The format's version.
    reader.next();  // The machine's byte order, which the storages do not depend on.
    Saved saved{&reader.next()};
    std::unordered_map<std::string, std::uint64_t> element_sizes;
    for (const Value& value : reader.all_values()) {
        if (value.kind == Kind::persistent) {
            if (const auto type = torch_type(item(value.arguments, 1), false)) {
                element_sizes[key_of(item(value.arguments, 2))] = type->bytes.size;
                check_tensor_count(element_sizes.size(), file);
            }
        }
    }
    const Value& keys = reader.next();
    check_tensor_count(keys.items.size(), file);
    // Each storage is its number of elements, and then those.
    const ReadAt read = source.open();
    std::uint64_t offset = reader.offset();
    for (const Value* const key : keys.items) {
        const auto size = element_sizes.find(key_of(*key));
        std::uint64_t count = 0;
        if (size == element_sizes.end() || source.size - offset < sizeof(count)) {
            throw_damaged(file, "it is cut off, or lists a storage that it does not use");
        }
        read(offset, std::as_writable_bytes(std::span(&count, 1)));
        offset += sizeof(count);
        if (count > (source.size - offset) / size->second) {
            throw_damaged(file, "it is cut off");
        }
        saved.storages.by_key[size->first] = source.part(offset, count * size->second);
        offset += count * size->second;
    }
    saved.end = offset;
    return saved;
}

struct Arrays::Storage {
    ElementType type;
    ByteSource bytes;
};

std::optional<Arrays::Storage> Arrays::storage_of(const Value& value) {
    const auto look_up = [this](const Value& id,
                                const Storages& storages) -> std::optional<Storage> {
        const auto type = torch_type(item(id.arguments, 1), storages.are_big_endian);
        // PyTorch up to 0.3 could name a part of a storage in a sixth item.
        if (id.kind != Kind::persistent || !type || item(id.arguments, 5).kind != Kind::none) {
            return std::nullopt;
        }
        const auto bytes = storages.by_key.find(key_of(item(id.arguments, 2)));
        if (bytes == storages.by_key.end()) {
            throw_damaged(file_, "the values of a tensor are missing");
        }
        return Storage{*type, bytes->second};
    };
    if (!calls(value, "torch.storage._load_from_bytes")) {
        return look_up(value, storages_);
    }
    // With plain `pickle.dump`, each storage is a whole file of the old format.
    const Value& data = item(value.arguments, 0);
    const auto bytes = data.text().starts_with("builtins.") ? std::nullopt : bytes_of(data);
    const Value& text = data.kind == Kind::call ? item(data.arguments, 0) : data;
    const auto [known, is_new] = inline_storages_.try_emplace(&text);
    if (is_new && bytes) {
        Reader reader(*bytes, file_);
        if (opens_old_format(reader.next())) {
            const Saved saved = read_old_format(reader, *bytes, file_);
            if (auto storage = look_up(*saved.object, saved.storages)) {
                known->second = std::make_shared<Storage>(std::move(*storage));
            }
        }
    }
    return known->second ? std::optional(*known->second) : std::nullopt;
}

std::optional<ByteSource> Arrays::bytes_of(const Value& value) {
    const bool is_wrapped = calls(value, "builtins.bytearray") || calls(value, "builtins.bytes");
    const Value& inner = is_wrapped ? item(value.arguments, 0) : value;
    if (inner.kind == Kind::bytes) {
        return bytes_in_memory(inner.held_text);
    }
    if (is_wrapped && inner.kind == Kind::none) {
        return bytes_in_memory(std::make_shared<std::string>());
    }
    if (!calls(inner, "_codecs.encode") || item(inner.arguments, 1).text() != "latin1") {
        return std::nullopt;
    }
    const Value& text = item(inner.arguments, 0);
    ByteSource& bytes = decoded_[&text];
    if (!bytes.open) {
        bytes = bytes_in_memory(std::make_shared<std::string>(latin1_of(text.text())));
    }
    return bytes;
}

std::optional<StoredTensor> Arrays::torch_tensor(const Value& call) {
    const bool names_type = calls(call, "torch._utils._rebuild_tensor_v3");
    const auto storage = storage_of(item(call.arguments, 0));
    if (!storage) {
        return std::nullopt;
    }
    auto type =
        names_type ? torch_type(item(call.arguments, 6), storages_.are_big_endian) : storage->type;
    const auto shape = sizes_in(item(call.arguments, 2));
    const auto strides = sizes_in(item(call.arguments, 3));
    if (!type || !shape || !strides) {
        return std::nullopt;
    }
    const auto offset = static_cast<std::int64_t>(item(call.arguments, 1).bits);
    auto values = ValueView::strided(storage->bytes, type->bytes, offset, *shape, *strides);
    if (!values) {
        throw_damaged(file_, "a tensor reaches beyond its values");
    }
    // A view may stand for the negative or the conjugate of the values that are stored.
    const Value& flags = item(call.arguments, names_type ? 7 : 6);
    for (std::size_t at = 0; flags.has_keys && at < std::min<std::size_t>(flags.items.size(), 4);
         at += 2) {
        if (flags.items[at + 1]->bits != 0) {
            type->name += flags.items[at]->text() == "conj" ? " conjugated" : " negated";
        }
    }
    return StoredTensor{"", type->name, *shape, std::move(*values)};
}

std::optional<StoredTensor> Arrays::numpy_array(const Value& dtype, const Value& shape,
                                                const Value& data, bool is_fortran) {
    // The last items of the state hold a record's fields and a date's unit.
    const bool is_plain = calls_numpy(dtype, "dtype") && item(dtype.state, 3).kind == Kind::none &&
                          item(dtype.state, 8).kind == Kind::none;
    const auto type = numpy_type(std::string(item(dtype.state, 1).text().substr(0, 1))
                                     .append(item(dtype.arguments, 0).text().substr(0, 16)));
    const auto sizes = sizes_in(shape);
    // Python 2 wrote bytes as text.
    const auto bytes = data.kind == Kind::text ? bytes_in_memory(data.held_text) : bytes_of(data);
    if (!is_plain || !type || !sizes || !bytes) {
        return std::nullopt;
    }
    auto values = ValueView::dense(*bytes, type->bytes, *sizes, is_fortran);
    if (!values) {
        throw_damaged(file_, "the shape of a NumPy array does not fit its bytes");
    }
    return StoredTensor{"", type->name, *sizes, std::move(*values)};
}

std::optional<StoredTensor> Arrays::find(const Value& value) {
    if (value.kind == Kind::call && value.text().starts_with("torch._utils._rebuild_tensor")) {
        return torch_tensor(value);
    }
    if (calls_numpy(value, "_reconstruct")) {
        return numpy_array(item(value.state, 2), item(value.state, 1), item(value.state, 4),
                           item(value.state, 3).bits != 0);
    }
    if (calls_numpy(value, "_frombuffer") && item(value.arguments, 4).kind == Kind::none) {
        return numpy_array(item(value.arguments, 1), item(value.arguments, 2),
                           item(value.arguments, 0), item(value.arguments, 3).text() == "F");
    }
    if (calls_numpy(value, "scalar")) {
        auto scalar =
            numpy_array(item(value.arguments, 0), {Kind::list}, item(value.arguments, 1), false);
        if (scalar) {
            scalar->kind = StoredKind::value;
        }
        return scalar;
    }
    if (const auto storage = storage_of(value)) {
        const std::vector shape{
            static_cast<std::int64_t>(storage->bytes.size / storage->type.bytes.size)};
        const auto values = ValueView::dense(storage->bytes, storage->type.bytes, shape, false);
        return values ? std::optional(StoredTensor{"", storage->type.name, shape, *values})
                      : std::nullopt;
    }
    if (const auto bytes = bytes_of(value)) {
        return stored_bytes("", "bytes", *bytes);
    }
    return std::nullopt;
}

}  // namespace twinrun::pickle
