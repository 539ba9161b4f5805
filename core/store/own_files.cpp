#include "core/store/own_files.h"

#include <fstream>

#include "core/base/text.h"
#include "core/session/session_reader.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

/// Every mark of an export lies within so many bytes of its start.
constexpr std::uintmax_t most_bytes_read = 8 << 20;

bool is_table_export(std::string_view text) {
    const std::vector<std::string> columns = split(text.substr(0, text.find('\n')), ',');
    return std::ranges::count(columns, "emulated") > 0 &&
           std::ranges::count(std::array{"step", "name", "dim0", "a"}, columns.front()) > 0;
}

bool is_export(std::string_view text) {
    const auto has = [text](std::string_view mark) {
        return text.find(mark) != std::string_view::npos;
    };
    const auto starts = [text](std::string_view start) { return text.starts_with(start); };
    return (starts("\x89PNG") && has("tEXtSoftware\0twinrun"sv)) ||
           (starts("%PDF") && has("/Creator (\xfe\xff\0t\0w\0i\0n\0r\0u\0n)"sv)) ||
           (starts("<?xml") && has("<desc>Drawn by twinrun</desc>")) ||
           (starts("<!doctype html>") && has("\">Written by twinrun ")) ||
           (starts("### ") && has("<summary>Set-ups</summary>") &&
            text.ends_with("</details>\n")) ||
           text.substr(std::min<std::size_t>(text.size(), 8))
               .starts_with(R"({"__metadata__":{"emulated":)") ||
           is_table_export(text);
}

}  // namespace

bool may_be_replaced(const fs::path& file) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(file, error);
    if (error || size == 0) {
        return !error || !fs::exists(file, error);
    }
    if (is_session(file)) {
        return true;
    }
    std::string start(std::min(size, most_bytes_read), '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return is_export(start);
}

}  // namespace twinrun
