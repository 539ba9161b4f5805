#include "core/tensors/checkpoints/shards.h"

#include <simdjson.h>

#include <algorithm>
#include <optional>

#include "core/base/characters.h"
#include "core/base/import_limits.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/byte_source.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view index_ending = ".index.json";

/// The parts of "model-00002-of-00005.safetensors".
struct ShardName {
    std::string start;
    int number = 0;
    int count = 0;
    std::string after_number;
    std::string extension;
};

std::optional<ShardName> parse_shard_name(const std::string& name) {
    constexpr std::size_t digits = 5;
    constexpr std::string_view middle = "-of-";
    const std::size_t of = name.rfind(middle);
    if (of == std::string::npos || of <= digits || name[of - digits - 1] != '-') {
        return std::nullopt;
    }
    const std::size_t count_start = of + middle.size();
    const std::size_t end = skip_digits(name, count_start);
    const auto number = parse_number<std::uint16_t>(name.substr(of - digits, digits));
    const auto count = parse_number<std::uint16_t>(name.substr(count_start, end - count_start));
    if (!number || !count || character_at(name, end) != '.') {
        return std::nullopt;
    }
    return ShardName{name.substr(0, of - digits - 1), *number, *count, name.substr(of),
                     name.substr(end)};
}

void require_shard(const fs::path& shard, const fs::path& named_by) {
    if (std::error_code ignored; !is_regular_file(shard, ignored)) {
        throw Error("The shard " + printable(shard.string()) + " is missing, which " +
                    named_by.filename().string() +
                    " calls for: copy or save the checkpoint again.");
    }
}

}  // namespace

bool is_shard_index(const fs::path& path) {
    return path.string().ends_with(index_ending) &&
           has_text(first_bytes(path, 1 << 20), "\"weight_map\"");
}

fs::path shard_named_by(const fs::path& index, const fs::path& name) {
    if (name.is_absolute() || std::ranges::count(name, "..") > 0) {
        throw Error(index.string() + " names " + printable(name.string()) +
                    ", which is outside its folder: keep the shards beside their index.");
    }
    fs::path shard = index.parent_path() / name.lexically_normal();
    require_shard(shard, index);
    return shard;
}

std::map<fs::path, std::vector<std::string>> read_shard_index(const fs::path& index) try {
    const ByteSource file = bytes_of_file(index);
    simdjson::dom::parser parser;
    const simdjson::dom::object weights =
        parser
            .parse(read_text(file.open(), 0,
                             std::min(file.size, limits::tensor_header_bytes)))["weight_map"]
            .get_object();
    std::map<fs::path, std::vector<std::string>> shards;
    for (const auto field : weights) {
        shards[shard_named_by(index, field.value.get_string().value())].emplace_back(field.key);
    }
    return shards;
} catch (const simdjson::simdjson_error&) {
    throw Error(index.string() + " is not the JSON of an index of shards: copy or save it again.");
}

fs::path unsharded(const fs::path& path) {
    const std::string name = path.filename();
    if (const auto shard = parse_shard_name(name)) {
        return path.parent_path() / (shard->start + shard->extension);
    }
    return name.ends_with(index_ending)
               ? path.parent_path() / name.substr(0, name.size() - index_ending.size())
               : path;
}

void require_other_shards(const fs::path& path) {
    const auto parsed = parse_shard_name(path.filename());
    if (!parsed) {
        return;
    }
    const ShardName& own = *parsed;
    // Each shard checks its two neighbours, so together they check all. Some writers count from 0.
    const auto shard = [&](int number) {
        const std::string digits = std::to_string(100'000 + number).substr(1);
        return path.parent_path() / (own.start + "-" + digits + own.after_number);
    };
    std::error_code ignored;
    const int first = exists(shard(0), ignored) ? 0 : 1;
    if (own.number > first) {
        require_shard(shard(own.number - 1), path);
    }
    if (own.number + 1 < first + own.count) {
        require_shard(shard(own.number + 1), path);
    }
}

}  // namespace twinrun
