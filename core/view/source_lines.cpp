#include "core/view/source_lines.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/base/text.h"
#include "core/secrets/secrets.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t lines_around = 30;
constexpr std::size_t longest_line = 300;

bool is_source_file(const fs::path& path) {
    constexpr std::uintmax_t largest = 4 << 20;
    static constexpr auto extensions = std::to_array<std::string_view>(
        {".py", ".cpp", ".cc", ".cxx", ".cu", ".h", ".hpp", ".cuh"});
    std::error_code error;
    const fs::path target = fs::canonical(path, error);
    return !error && std::ranges::count(extensions, target.extension().string()) > 0 &&
           fs::is_regular_file(target, error) && fs::file_size(target, error) <= largest;
}

std::optional<SourceLines> read_from_file(const std::string& source,
                                          const std::vector<fs::path>& folders) {
    const std::size_t colon = source.rfind(':');
    const auto marked = parse_number<std::int32_t>(source.substr(colon + 1));
    const fs::path name = source.substr(0, colon);
    const auto folder = std::ranges::find_if(
        folders, [&](const fs::path& candidate) { return is_source_file(candidate / name); });
    if (!marked || *marked < 1 || folder == folders.end()) {
        return std::nullopt;
    }
    SourceLines found{{std::max<std::int64_t>(1, *marked - lines_around), *marked}, *folder / name};
    std::ifstream file(found.file);
    std::string line;
    for (std::int64_t number = 1; number <= *marked + lines_around && std::getline(file, line);
         ++number) {
        if (number >= found.first) {
            line.erase(line.find_last_not_of(" \t\r") + 1);
            found.lines.push_back(
                join(split(mask_secrets(line.substr(0, longest_line)), '\t'), "    "));
        }
    }
    const bool has_the_line = found.first + std::ssize(found.lines) > *marked;
    return has_the_line ? std::optional(found) : std::nullopt;
}

/// Masks are numbered anew in each process.
bool is_same_line(const std::string& stored, const std::string& now) {
    return stored == now || (!masks_in(stored).empty() && !masks_in(now).empty());
}

bool has_all_of(const Excerpt& part, const Excerpt& whole) {
    const std::int64_t skipped = part.first - whole.first;
    return skipped >= 0 && skipped + std::ssize(part.lines) <= std::ssize(whole.lines) &&
           std::equal(part.lines.begin(), part.lines.end(), whole.lines.begin() + skipped,
                      is_same_line);
}

}  // namespace

std::optional<SourceLines> read_source_lines(const std::string& source,
                                             const std::vector<fs::path>& folders,
                                             const std::optional<Excerpt>& stored) {
    auto on_disk = read_from_file(source, folders);
    return !stored || (on_disk && has_all_of(*stored, *on_disk)) ? on_disk : SourceLines{*stored};
}

}  // namespace twinrun
