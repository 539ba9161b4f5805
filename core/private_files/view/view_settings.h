#pragma once

#include <string_view>

#include "core/private_files/view/path.h"

namespace twinrun::files {

/// Names the folder of a run's layer, in the environment of each of its processes.
constexpr const char* layer_variable = "TWINRUN_FILES";

// What the folder of a layer holds.
constexpr std::string_view settings_file = "/settings";
/// The files that the run has written, each under its absolute path.
constexpr std::string_view written_folder = "/written";
/// An empty file for each path that the run has removed, named after the path's hash.
constexpr std::string_view removed_folder = "/removed";
/// Copies that are still being made.
constexpr std::string_view copying_folder = "/copying";
/// Made by a process that cannot reach the shared `ChangedNames`, as on another node.
constexpr std::string_view outsider_file = "/outsider";

/// Takes the text up to the next NUL off the front of `words`.
constexpr std::string_view take_word(std::string_view& words) {
    const std::string_view word = words.substr(0, words.find('\0'));
    words.remove_prefix(std::min(words.size(), word.size() + 1));
    return word;
}

/// What the launcher tells the processes of a run. The file has these as words that end in NUL.
/// All paths are absolute and free of links.
struct ViewSettings {
    static constexpr char shared_mark = '+';
    static constexpr char private_mark = '-';

    /// The members point into `words`.
    constexpr explicit ViewSettings(std::string_view words)
        : own_layer(take_word(words)),
          twins_layer(take_word(words)),
          workspace(take_word(words)),
          library(take_word(words)),
          names_file(take_word(words)),
          names_identity(take_word(words)),
          places(words) {}

    /// Whether writes to that path are real. The longest of the `places` around it decides.
    [[nodiscard]] constexpr bool is_shared(std::string_view path) const {
        std::string_view nearest;
        for (std::string_view rest = places; !rest.empty();) {
            const std::string_view place = take_word(rest);
            if (place.size() > nearest.size() && is_inside(path, place.substr(1))) {
                nearest = place;
            }
        }
        return nearest.starts_with(shared_mark);
    }

    std::string_view own_layer;
    std::string_view twins_layer;  ///< Run A's, if this run sees what that one wrote. Else empty.
    std::string_view workspace;    ///< Where the probe writes its journal, which must be real.
    std::string_view library;      ///< As LD_PRELOAD names it.
    std::string_view names_file;   ///< A link in /proc to the memory of the `ChangedNames`.
    std::string_view names_identity;  ///< What that link reads as, on the launcher's machine.
    std::string_view places;          ///< Folders, each with one of the two marks in front.
};

}  // namespace twinrun::files
