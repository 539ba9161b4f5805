#include "core/report/markdown_report.h"

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/answer.h"
#include "core/report/wording/phrases.h"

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
        const bool is_call = word.find('(', 1) != std::string::npos;
        const std::size_t end = word.find_last_not_of(is_call ? ".,:;" : ".,:;)") + 1;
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

/// The title is HTML, so it must hold no text from a session.
std::string folded(const std::string& title, const std::string& contents) {
    return "<details><summary>" + title + "</summary>\n\n" + contents + "</details>\n";
}

std::string setups(const Results& results) {
    std::vector<std::string> lines;
    for (const SettingDifference& row : setups_side_by_side(results)) {
        lines.push_back(row.a == row.b ? row.name + ": " + row.a.value_or("")
                                       : describe(ValueDifference{row.name, row.a.value_or("unset"),
                                                                  row.b.value_or("unset")}));
    }
    return folded("Set-ups", code_block(join(lines, "\n")));
}

}  // namespace

std::string to_markdown(const Results& results) {
    constexpr std::size_t most_lines = 20;
    const Answer answer = answer_for(results);
    std::string text = "### " + prose(answer.headline) + "\n\n" + prose(answer.detail) + "\n\n";
    if (answer.is_emulated) {
        text += std::string("**") + emulation_notice + "**\n\n";
    }
    for (const Location& location : answer.where) {
        text += prose(location.text) + "\n\n" +
                (location.code.empty() ? "" : code_block(location.code));
    }
    text += prose(answer.cure) + "\n\n" + (answer.code.empty() ? "" : code_block(answer.code));
    for (const Section& section : answer.body()) {
        const std::vector<std::string> lines = section.cut_to(most_lines).as_text();
        const std::string contents = section.keeps_spaces()
                                         ? code_block(join(lines, "\n"))
                                         : "- " + join(collect(lines, prose), "\n- ") + "\n\n";
        text += section.summary.empty()
                    ? "#### " + prose(section.title) + "\n\n" + contents
                    : folded(section.title + ": " + section.summary, contents) + "\n";
    }
    return printable(text + setups(results));
}

}  // namespace twinrun
