#include "core/tensors/checkpoints/distributed_checkpoint.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/base/import_limits.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/pickle/arrays.h"
#include "core/tensors/checkpoints/shards.h"
#include "core/tensors/checkpoints/torch_file.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;
using pickle::Value;

/// None if the object has no such attribute.
const Value& attribute(const Value& object, std::string_view name) {
    constexpr std::size_t most_items = 64;
    if (object.state != nullptr && object.state->has_keys) {
        const auto& items = object.state->items;
        for (std::size_t at = 0; at < std::min(items.size(), most_items); at += 2) {
            if (items[at]->text() == name) {
                return *items[at + 1];
            }
        }
    }
    return pickle::item(nullptr, 0);
}

std::string name_of_piece(const Value& index) {
    const auto& offsets = pickle::item(attribute(index, "offset").arguments, 0).items;
    std::vector<std::string> numbers;
    for (const Value* const offset :
         std::span(offsets).first(std::min(offsets.size(), limits::tensor_dimensions))) {
        numbers.push_back(std::to_string(offset->bits));
    }
    const bool is_first = std::ranges::count(numbers, "0") == std::ssize(numbers);
    return std::string(attribute(index, "fqn").text().substr(0, limits::tensor_name_bytes)) +
           (is_first ? "" : " at " + join(numbers, ","));
}

}  // namespace

bool is_distributed_metadata(const fs::path& path) {
    return path.filename() == ".metadata" &&
           has_text(first_bytes(path, 100), "torch.distributed.checkpoint");
}

StoredTensors list_distributed(const fs::path& metadata, std::set<fs::path>& unlisted) {
    pickle::Reader reader(bytes_of_file(metadata), metadata);
    const Value& places = attribute(reader.next(), "storage_data");
    if (!places.has_keys) {
        pickle::throw_damaged(metadata, "it does not say where the tensors are");
    }
    check_tensor_count(places.items.size() / 2, metadata);
    unlisted.erase(metadata);
    StoredTensors all;
    for (std::size_t at = 0; at < places.items.size(); at += 2) {
        const Value& place = *places.items[at + 1];
        const fs::path file = shard_named_by(metadata, attribute(place, "relative_path").text());
        const std::uint64_t offset = attribute(place, "offset").bits;
        const std::uint64_t size = attribute(place, "length").bits;
        if (const std::uint64_t whole = bytes_of_file(file).size;
            size == 0 || size > whole || offset > whole - size) {
            pickle::throw_damaged(file, "it is cut off");
        }
        auto saved = list_torch_archive(zip_members(file, offset, size), file);
        if (!saved) {
            pickle::throw_damaged(file, "a part of it is not from torch.save");
        }
        check_expansion(*saved, size, file);
        for (StoredTensor& tensor : *saved) {
            tensor.name =
                name_of_piece(*places.items[at]) + (tensor.name.empty() ? "" : ".") + tensor.name;
            all.push_back(std::move(tensor));
        }
        check_tensor_count(all.size(), metadata);
        unlisted.erase(file);
    }
    return all;
}

}  // namespace twinrun
