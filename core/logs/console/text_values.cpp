#include "core/logs/console/text_values.h"

#include <algorithm>
#include <cstdint>

namespace twinrun {
namespace {

bool ends_with_one_of(std::string_view label, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) {
        return label.size() >= word.size() &&
               std::equal(word.rbegin(), word.rend(), label.rbegin(),
                          [](char lower, char any) { return lower == (any | 0x20); });
    });
}

bool is_hash(std::string_view text) {
    text.remove_prefix(text.starts_with("0x") ? 2 : 0);
    return text.size() >= 6 &&
           text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

/// Checkpoints do not count as data files, because their names often contain the time.
bool is_data_file(std::string_view text) {
    return ends_with_one_of(text, {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".wav",
                                   ".flac", ".mp3", ".mp4", ".npy", ".nii.gz", ".dcm"});
}

}  // namespace

std::string_view find_text_value(std::string_view label, std::string_view line, std::size_t index) {
    const bool names_hash =
        ends_with_one_of(label, {"hash", "md5", "sha", "sha1", "sha256", "checksum", "crc", "crc32",
                                 "digest", "fingerprint"});
    if (!names_hash &&
        !ends_with_one_of(label, {"file", "name", "path", "image", "img", "sample"})) {
        return {};
    }
    line = line.substr(index, 1000);  // A line full of such labels must not take quadratic time.
    line.remove_prefix(std::min(line.find_first_not_of(" :='\""), line.size()));
    const std::string_view text = line.substr(0, line.find_first_of(" \t,;|'\")]}"));
    const bool fits = names_hash ? is_hash(text) : is_data_file(text);
    return fits ? text : std::string_view();
}

PrintedNumber number_for_text(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a. Sessions store it, so it must not change.
    for (const char character : text.substr(text.find_last_of("/\\") + 1)) {
        hash = (hash ^ static_cast<unsigned char>(character)) * 0x100000001b3;
    }
    return PrintedNumber::exact(hash % (std::uint64_t{1} << 52));
}

}  // namespace twinrun
