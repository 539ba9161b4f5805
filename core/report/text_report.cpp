#include "core/report/text_report.h"

#include "core/base/text.h"

namespace twinrun {

std::string to_text(const Answer& answer, bool lists_everything) {
    constexpr std::size_t most_lines = 16;
    std::string text = answer.headline + "\n" + answer.detail + "\n";
    if (answer.is_emulated) {
        text += std::string(emulation_notice) + "\n";
    }
    for (const auto& [place, code] : answer.where) {
        text += (code.empty() ? place : join({place, code}, ":  ")) + "\n";
    }
    text += answer.cure + "\n";
    for (const Section& section : answer.body()) {
        if (!section.summary.empty() && !lists_everything) {
            text += "\n" + section.title + ": " + section.summary + ", which --strict lists.\n";
            continue;
        }
        text += "\n" + section.title + "\n";
        for (const std::string& line :
             (lists_everything ? section : section.cut_to(most_lines)).as_text()) {
            text += "  " + line + "\n";
        }
    }
    return printable(text);
}

}  // namespace twinrun
