#include "core/tensors/checkpoints/shards.h"

#include <simdjson.h>

#include <algorithm>
#include <regex>

#include "core/base/characters.h"
#include "core/base/import_limits.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/byte_source.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view index_ending = ".index.json";

/// Its groups are the start of the name, the shard's number, the count and the end of the name.
bool match_shard(const std::string& name, std::smatch& parts) {
    static const std::regex pattern(R"((.+)-(\d{5})-of-(\d{5,6})(\..+))");
    return std::regex_match(name, parts, pattern);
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
    if (std::smatch parts; match_shard(name, parts)) {
        return path.parent_path() / (parts.str(1) + parts.str(4));
    }
    return name.ends_with(index_ending)
               ? path.parent_path() / name.substr(0, name.size() - index_ending.size())
               : path;
}

void require_other_shards(const fs::path& path) {
    const std::string name = path.filename();
    std::smatch parts;
    if (!match_shard(name, parts)) {
        return;
    }
    // Each shard vouches for its two neighbours, and so all do for all. Some writers count from 0.
    const auto shard = [&](int number) {
        const std::string digits = std::to_string(100'000 + number).substr(1);
        return path.parent_path() /
               (parts.str(1) + "-" + digits + "-of-" + parts.str(3) + parts.str(4));
    };
    const int number = std::stoi(parts.str(2));
    std::error_code ignored;
    const int first = exists(shard(0), ignored) ? 0 : 1;
    if (number > first) {
        require_shard(shard(number - 1), path);
    }
    if (number + 1 < first + std::stoi(parts.str(3))) {
        require_shard(shard(number + 1), path);
    }
}

}  // namespace twinrun
