#include "core/tensors/checkpoints/distributed_checkpoint.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/base/import_limits.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/pickle/arrays.h"
#include "core/tensors/checkpoints/safetensors_file.h"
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

/// Without collectives, each rank writes a file such as "__3.metadata". Empty for ".metadata".
std::optional<std::uint32_t> rank_of(const fs::path& metadata) {
    const std::string stem = metadata.stem();
    return metadata.extension() == ".metadata" && stem.starts_with("__")
               ? parse_number<std::uint32_t>(stem.substr(2))
               : std::nullopt;
}

/// Finds pieces in a checkpoint's data files, in either of the formats that those may have.
class PieceFinder {
public:
    StoredTensors find(const fs::path& file, const Value& place, std::string_view name) {
        constexpr std::uint64_t telling_bytes = 9;
        const std::uint64_t offset = attribute(place, "offset").bits;
        const std::uint64_t size = attribute(place, "length").bits;
        const ByteSource whole = bytes_of_file(file);
        if (std::max(size, telling_bytes) > whole.size - std::min(offset, whole.size)) {
            pickle::throw_damaged(file, "it is cut off");
        }
        if (starts_like_safetensors(read_text(whole.open(), offset, telling_bytes))) {
            return {in_safetensors(file, offset, name)};
        }
        auto saved =
            size > 0 ? list_torch_archive(zip_members(file, offset, size), file) : std::nullopt;
        if (!saved) {
            pickle::throw_damaged(file, "a part of it is not from torch.save");
        }
        check_expansion(*saved, size, file);
        return std::move(*saved);
    }

private:
    /// All of such a file's tensors have the offset of the one header that lists them.
    StoredTensor in_safetensors(const fs::path& file, std::uint64_t offset, std::string_view name) {
        const auto [listed, is_new] = safetensors_.try_emplace(file);
        for (StoredTensor& tensor : is_new ? list_safetensors(file, offset) : StoredTensors()) {
            const std::string key = std::exchange(tensor.name, {});
            listed->second.emplace(key, std::move(tensor));
        }
        auto found = listed->second.extract(std::string(name));
        if (!found) {
            pickle::throw_damaged(file, "it lacks " + printable(std::string(name)));
        }
        return std::move(found.mapped());
    }

    std::map<fs::path, std::map<std::string, StoredTensor>> safetensors_;
};

}  // namespace

bool is_distributed_metadata(const fs::path& path) {
    return (path.filename() == ".metadata" || rank_of(path)) &&
           has_text(first_bytes(path, 100), "torch.distributed.checkpoint");
}

StoredTensors list_distributed(const fs::path& metadata, std::set<fs::path>& unlisted) {
    constexpr std::size_t values_of_a_piece = 32;
    pickle::Reader reader(bytes_of_file(metadata), metadata,
                          values_of_a_piece * limits::checkpoint_pieces);
    const Value& places = attribute(reader.next(), "storage_data");
    if (!places.has_keys) {
        pickle::throw_damaged(metadata, "it does not say where the tensors are");
    }
    check_tensor_count(places.items.size() / 2, metadata, limits::checkpoint_pieces);
    unlisted.erase(metadata);
    // Without collectives, every rank saves its own copy of a tensor that is not sharded.
    const std::uint32_t rank = rank_of(metadata).value_or(0);
    const std::string of_rank = rank == 0 ? "" : " on rank " + std::to_string(rank);
    PieceFinder pieces;
    StoredTensors all;
    for (std::size_t at = 0; at < places.items.size(); at += 2) {
        const Value& index = *places.items[at];
        const Value& place = *places.items[at + 1];
        const fs::path file = shard_named_by(metadata, attribute(place, "relative_path").text());
        for (StoredTensor& tensor : pieces.find(file, place, attribute(index, "fqn").text())) {
            tensor.name =
                name_of_piece(index) + of_rank + (tensor.name.empty() ? "" : ".") + tensor.name;
            all.push_back(std::move(tensor));
        }
        check_tensor_count(all.size(), metadata, limits::checkpoint_pieces);
        unlisted.erase(file);
    }
    return all;
}

}  // namespace twinrun
