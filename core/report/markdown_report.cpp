#include "core/report/markdown_report.h"

#include "core/base/text.h"
#include "core/report/change.h"
#include "core/report/sections.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

std::string fence_for(const std::string& text, std::string fence) {
    while (text.find(fence) != std::string::npos) {
        fence += '`';
    }
    return fence;
}

std::string code_block(const std::string& text) {
    const std::string fence = fence_for(text, "```");
    return fence + "text\n" + text + "\n" + fence + "\n\n";
}

/// Backslashes would not keep GitHub from mentioning "@name" or linking "#12" and "www.a.b". So any
/// word that could mean something is set as code, which suits names and lines anyway.
std::string prose(const std::string& text) {
    std::vector<std::string> words;
    for (const std::string& word : split(join(split(text, '\n'), " "), ' ')) {
        const std::size_t end = word.find_last_not_of(".,:;)") + 1;
        std::string core = word.substr(0, end);
        const bool is_marked_up = core.find_first_of("\\`*_[]<>&|~#@$:") != std::string::npos ||
                                  lower_case(core).find("www.") != std::string::npos;
        const bool starts_a_list =
            words.empty() && core.find_first_not_of("-+=0123456789") == std::string::npos;
        if (!core.empty() && (is_marked_up || starts_a_list)) {
            if (core.size() > 2 && core.front() == '`' && core.back() == '`') {
                core = core.substr(1, core.size() - 2);
            }
            const std::string fence = fence_for(core, "`");
            const std::string gap = fence.size() > 1 ? " " : "";
            words.push_back(join({fence, core, fence}, gap) + word.substr(end));
        } else if (!word.empty()) {
            words.push_back(word);
        }
    }
    return join(words, " ");
}

std::string setups(const Results& results) {
    std::vector<std::string> lines;
    for (const SettingDifference& row : setups_side_by_side(results)) {
        lines.push_back(row.a == row.b ? row.name + ": " + row.a.value_or("") : describe(row));
    }
    return "<details><summary>Set-ups</summary>\n\n" + code_block(join(lines, "\n")) +
           "</details>\n";
}

}  // namespace

std::string to_markdown(const Results& results) {
    constexpr std::size_t most_lines = 20;
    const std::string details = detail(results);
    std::string text =
        "### " + prose(headline(results)) + "\n\n" +
        (details.find('\n') == std::string::npos ? prose(details) + "\n\n" : code_block(details));
    if (results.emulated()) {
        text += std::string("**") + emulation_notice + "**\n\n";
    }
    text += prose(next_step(results)) + "\n\n";
    if (const std::string fix = fix_to_paste(results); !fix.empty() && !fix.starts_with('#')) {
        text += code_block(fix);
    }
    for (const Section& section : sections_of(results)) {
        text += "#### " + section.title + "\n\n";
        if (section.has_code) {
            text += code_block(join(section.first_lines(most_lines), "\n"));
            continue;
        }
        for (const std::string& line : section.first_lines(most_lines)) {
            text += "- " + prose(line) + "\n";
        }
        text += "\n";
    }
    return printable(text + setups(results));
}

}  // namespace twinrun
