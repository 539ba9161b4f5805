#include "core/logs/console/listings.h"

#include "core/base/characters.h"

namespace twinrun {
namespace {

/// Other indented code starts nothing, as that is how a warning or a traceback quotes one line.
bool starts_source(std::string_view line) {
    return line.starts_with("import ") || trimmed(line).starts_with("def ") ||
           (line.starts_with("from ") && has_text(line, " import ")) ||
           (line.starts_with("for ") && has_text(line, " in ") && line.ends_with("):"));
}

/// The log may follow the source at once, and may be indented or spelled as "loss = 0.5" too.
bool continues_source(std::string_view line, const LineContent& content) {
    if (!has_text(" \t#@)]}\"", line.substr(0, 1))) {
        const bool is_call = character_at(line, line.find_first_of(" :=(")) == '(';
        return !content.has_loss && !line.starts_with("tensor(") &&
               (is_call || has_text(line, " = ") || (line[0] >= 'a' && line.ends_with(':')));
    }
    return !content.has_fraction || line.find_first_of("=()#*") != std::string_view::npos ||
           line.ends_with(',') || has_text(line, "return ");
}

}  // namespace

bool Listings::contain(std::string_view line, const LineContent& content) {
    if (trimmed(line).empty()) {
        return false;
    }
    const bool is_in_table = line.starts_with("| NVIDIA-SMI") ||
                             (line.size() == table_width_ && line.front() == line.back());
    table_width_ = is_in_table ? line.size() : 0;
    const bool is_record = content.has_counter() && content.has_loss && content.has_fraction;
    is_in_source_ =
        !is_record && (starts_source(line) ||
                       (is_in_source_ && (is_in_docstring_ || continues_source(line, content))));
    constexpr std::string_view quotes = R"(""")";
    is_in_docstring_ =
        is_in_source_ &&
        is_in_docstring_ != (has_text(line, quotes) && line.find(quotes) == line.rfind(quotes));
    return is_in_table || is_in_source_;
}

}  // namespace twinrun
