#include "core/trace/journal_names.h"

#include <algorithm>

#include "core/base/file.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

fs::path tagged(fs::path base, const std::string& tag) {
    return base.replace_extension(tag + base.extension().string());
}

fs::path claim(const fs::path& path) {
    if (File(std::fopen(path.c_str(), "wbxe"))) {
        return path;
    }
    if (errno != EEXIST) {
        throw cannot("write", path, describe_errno());
    }
    return {};
}

}  // namespace

fs::path claim_journal(const fs::path& base, Rank rank) {
    return claim(rank == no_rank ? base : tagged(base, "rank" + std::to_string(rank)));
}

fs::path claim_spare_journal(const fs::path& base, Spare kind) {
    fs::path path;
    for (int number = 1; path.empty(); ++number) {
        path = claim(tagged(base, name_of(kind) + std::to_string(number)));
    }
    return path;
}

fs::path replay_journal(const fs::path& base) {
    return tagged(base, "replay");
}

Journals find_journals(const fs::path& base) {
    const auto is_tagged = [&](const fs::path& path, const std::string& tag) {
        return path.filename().string().starts_with(base.stem().string() + "." + tag);
    };
    Journals found;
    std::vector<std::tuple<Spare, std::intmax_t, fs::path>> spares;
    for (const fs::directory_entry& entry : fs::directory_iterator(base.parent_path())) {
        if (is_tagged(entry.path(), "rank")) {
            found.ranks.push_back(entry.path());
        }
        for (const Spare kind : all_values<Spare>()) {
            if (std::error_code renamed; is_tagged(entry.path(), name_of(kind))) {
                spares.emplace_back(kind, -static_cast<std::intmax_t>(entry.file_size(renamed)),
                                    entry.path());
            }
        }
    }
    std::ranges::sort(found.ranks);
    std::ranges::sort(spares);
    for (const auto& [kind, size, path] : spares) {
        found.spares.push_back(path);
        found.has_unrecorded_training |= kind == Spare::unrecorded;
    }
    if (exists(base)) {
        (found.ranks.empty() ? found.ranks : found.spares).push_back(base);
    }
    return found;
}

}  // namespace twinrun
