#include "core/private_files/shared_places.h"

#include <pwd.h>
#include <unistd.h>

#include "core/plan/probe_settings.h"
#include "core/private_files/view/view_settings.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;
using files::ViewSettings;

/// The variables that a run gets: this process's, and those that its command sets with `env`.
Environment variables_of(const std::vector<std::string>& command) {
    Environment variables = current_environment();
    for (std::size_t word = 1; command.front() == "env" && word < command.size(); ++word) {
        const std::size_t equals = command[word].find('=');
        if (equals == std::string::npos) {
            break;
        }
        variables[command[word].substr(0, equals)] = command[word].substr(equals + 1);
    }
    return variables;
}

/// As Python's `getpass.getuser` finds it, after which Inductor names its cache.
std::string user_name(Environment& variables) {
    for (const char* const name : {"LOGNAME", "USER", "LNAME", "USERNAME"}) {
        if (!variables[name].empty()) {
            return variables[name];
        }
    }
    const passwd* const user = getpwuid(getuid());  // NOLINT(concurrency-mt-unsafe)
    return user != nullptr ? user->pw_name : "uid_" + std::to_string(getuid());
}

/// Without links, and without a slash at its end.
std::string resolved(const fs::path& path) {
    std::error_code ignored;
    std::string text = fs::weakly_canonical(path, ignored);
    text.erase(text.find_last_not_of('/') + 1);
    return text;
}

}  // namespace

std::vector<std::string> places_for(const std::vector<std::string>& command, const fs::path& folder,
                                    Caches caches) {
    Environment variables = variables_of(command);
    const auto chosen = [&](const char* variable, const fs::path& by_default) {
        return variables[variable].empty() ? by_default : fs::path(variables[variable]);
    };
    const fs::path home = chosen("HOME", "/nonexistent");
    const fs::path temporary = chosen("TMPDIR", "/tmp");
    const fs::path cache_home = chosen("XDG_CACHE_HOME", home / ".cache");
    std::vector<std::string> marked;
    const auto add = [&](char mark, const fs::path& path) {
        if (const std::string place = resolved(folder / path); !place.empty()) {
            marked.push_back(mark + place);
        }
    };

    // A project may well lie inside a cache, and so may an output folder that is named.
    add(ViewSettings::private_mark, folder);
    for (const std::string& word : command) {
        const std::string value = word.substr(word.find('=') + 1);
        if (value.starts_with('/') && (word.starts_with('-') || word == value)) {
            add(ViewSettings::private_mark, value);
        }
    }
    for (const char* const system : {"/dev", "/proc", "/sys"}) {
        add(ViewSettings::shared_mark, system);
    }
    add(ViewSettings::shared_mark, cache_home / "twinrun/probes");
    if (caches != Caches::shared) {
        return marked;
    }

    const fs::path hugging_face = chosen("HF_HOME", cache_home / "huggingface");
    for (const fs::path& cache :
         {cache_home, home / ".cache", chosen("HF_HUB_CACHE", hugging_face / "hub"),
          chosen("HF_DATASETS_CACHE", hugging_face / "datasets"), hugging_face / "xet",
          hugging_face / "modules", chosen("TORCH_HOME", cache_home / "torch") / "hub",
          chosen("TORCH_EXTENSIONS_DIR", cache_home / "torch_extensions"),
          chosen("TRITON_CACHE_DIR", chosen("TRITON_HOME", home) / ".triton"),
          chosen("TORCHINDUCTOR_CACHE_DIR", temporary / ("torchinductor_" + user_name(variables))),
          chosen("CUDA_CACHE_PATH", home / ".nv")}) {
        // A variable such as TRITON_CACHE_DIR=/tmp must not expose all that is there.
        const auto is_in_cache = [&](const fs::path& other) {
            return files::is_inside(resolved(folder / other), resolved(folder / cache));
        };
        if (std::ranges::none_of(std::array{folder, home, temporary}, is_in_cache)) {
            add(ViewSettings::shared_mark, cache);
        }
    }
    return marked;
}

}  // namespace twinrun
