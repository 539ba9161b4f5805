#include "core/outputs/written_files.h"

#include <re2/re2.h>

#include <map>

#include "core/base/text.h"
#include "core/base/words.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

using Names = std::vector<std::string>;
using NamePair = std::array<std::string, 2>;

bool is_a_folder(const fs::path& path) {
    std::error_code ignored;
    return is_directory(symlink_status(path, ignored));
}

/// The oldest comes first.
Names names_in(const fs::path& folder) {
    std::vector<std::pair<fs::file_time_type, std::string>> entries;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        entries.emplace_back(entry.last_write_time(ignored), entry.path().filename());
    }
    std::ranges::sort(entries);
    Names names;
    for (auto& [time, name] : entries) {
        names.push_back(std::move(name));
    }
    return names;
}

/// Moves the names that have one key from `left` to `pairs`, in their order.
void pair_by(std::array<Names, 2>& left, std::vector<NamePair>& pairs, const auto& key_of) {
    std::multimap<std::string, std::size_t> in_b;
    for (std::size_t at = 0; at < left[1].size(); ++at) {
        in_b.emplace(key_of(1, left[1][at]), at);
    }
    for (std::string& name : left[0]) {
        const std::string key = key_of(0, name);
        if (const auto found = in_b.lower_bound(key); found != in_b.end() && found->first == key) {
            pairs.push_back({std::exchange(name, ""), std::exchange(left[1][found->second], "")});
            in_b.erase(found);
        }
    }
    std::erase(left[0], "");
    std::erase(left[1], "");
}

/// A name such as "acc0.91.pt" holds a result, so it pairs only with the same fractions.
std::string fractions_in(const std::string& name) {
    static const RE2 fraction(R"((?:^|[^\d.])(\d{1,3}\.\d+))");
    std::string found;
    RE2::PartialMatch(name, fraction, &found);
    return found;
}

class Pairer {
public:
    Pairer(fs::path launch_folder, bool pairs_by_age, Circumstances& circumstances)
        : launch_folder_(std::move(launch_folder)),
          pairs_by_age_(pairs_by_age),
          circumstances_(&circumstances) {}

    // NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the folders do.
    void add(const PathPair& paths, const fs::path& name, bool may_be_scratch) {
        if (is_no_result(name)) {
            return;
        }
        const auto is_a_file = [](const fs::path& path) {
            return !path.empty() && !is_a_folder(path);
        };
        if (std::ranges::any_of(paths, is_a_file)) {
            files.push_back(
                {is_in_launch_folder(name) ? name.lexically_relative(launch_folder_) : name, paths,
                 may_be_scratch});
            return;
        }
        std::error_code ignored;
        const bool is_temporary =
            name == fs::temp_directory_path(ignored) && name != launch_folder_;
        for (const auto& [a, b] : pair_entries(paths)) {
            if (a != b && !a.empty() && !b.empty()) {
                circumstances_->add_names(a, b);
            }
            add({a.empty() ? "" : paths[0] / a, b.empty() ? "" : paths[1] / b},
                name / (a.empty() ? b : a), may_be_scratch || (is_temporary && a != b));
        }
    }

    std::vector<WrittenFile> files;

private:
    [[nodiscard]] bool is_in_launch_folder(const fs::path& name) const {
        return (name / "").string().starts_with((launch_folder_ / "").string());
    }

    /// Compiled modules, the records of experiment trackers, and the settings that libraries keep
    /// in hidden folders elsewhere.
    [[nodiscard]] bool is_no_result(const fs::path& name) const {
        const std::string last = name.filename();
        const bool leads_to_launch_folder =
            (launch_folder_ / "").string().starts_with((name / "").string());
        return !leads_to_launch_folder &&
               (is_one_of(last, {"__pycache__", "wandb", "mlruns", "mlflow.db", "swanlog",
                                 ".neptune", ".cometml-runs"}) ||
                (last.starts_with('.') && !is_in_launch_folder(name)));
    }

    [[nodiscard]] std::vector<NamePair> pair_entries(const PathPair& folders) const {
        std::array<Names, 2> left{names_in(folders[0]), names_in(folders[1])};
        std::vector<NamePair> pairs;
        pair_by(left, pairs, [](std::size_t /*run*/, const std::string& name) { return name; });
        pair_by(left, pairs, [this](std::size_t /*run*/, const std::string& name) {
            return circumstances_->without_names_and_moments(name);
        });
        if (pairs_by_age_) {
            pair_by(left, pairs, [&](std::size_t run, const std::string& name) {
                const std::string extension = fs::path(name).extension();
                const bool has_type =
                    !is_a_folder(folders[run] / name) && !is_digit(character_at(extension, 1));
                return (has_type ? extension : "") + fractions_in(name);
            });
        }
        for (const std::string& name : left[0]) {
            pairs.push_back({name, ""});
        }
        for (const std::string& name : left[1]) {
            pairs.push_back({"", name});
        }
        return pairs;
    }

    fs::path launch_folder_;
    bool pairs_by_age_;
    Circumstances* circumstances_;
};

}  // namespace

std::vector<WrittenFile> pair_written_files(const PathPair& roots, const fs::path& launch_folder,
                                            bool pairs_by_age, Circumstances& circumstances) {
    Pairer pairer(launch_folder, pairs_by_age, circumstances);
    pairer.add({is_a_folder(roots[0]) ? roots[0] : "", is_a_folder(roots[1]) ? roots[1] : ""}, "/",
               false);
    std::ranges::stable_sort(pairer.files, naturally_before, &WrittenFile::name);
    return std::move(pairer.files);
}

}  // namespace twinrun
