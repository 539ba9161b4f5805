#include "core/trace/journal_names.h"

#include <algorithm>

#include "core/trace/file.h"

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
        throw Error("Cannot write " + path.string() + ": " + describe_errno(errno) + ".");
    }
    return {};
}

}  // namespace

fs::path claim_journal(const fs::path& base, Rank rank) {
    return claim(rank == no_rank ? base : tagged(base, "rank" + std::to_string(rank)));
}

fs::path claim_bystander_journal(const fs::path& base) {
    fs::path path;
    for (int number = 1; path.empty(); ++number) {
        path = claim(tagged(base, "other" + std::to_string(number)));
    }
    return path;
}

Journals find_journals(const fs::path& base) {
    Journals found;
    for (const fs::directory_entry& entry : fs::directory_iterator(base.parent_path())) {
        const fs::path& path = entry.path();
        if (path.filename().string().starts_with(base.stem().string() + ".rank")) {
            found.ranks.push_back(path);
        } else if (path.filename().string().starts_with(base.stem().string() + ".other")) {
            found.bystanders.push_back(path);
        }
    }
    if (exists(base)) {
        (found.ranks.empty() ? found.ranks : found.bystanders).push_back(base);
    }
    std::ranges::sort(found.ranks);
    std::ranges::sort(found.bystanders);
    return found;
}

}  // namespace twinrun
