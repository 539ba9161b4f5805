#include "core/process/traceback.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/base/words.h"

namespace twinrun {
namespace {

using Lines = std::vector<std::string>;

bool is_users_frame(std::string_view line) {
    return has_text(line, ".py\"") && !contains_one_of(line, {"/site-packages/", "/dist-packages/",
                                                              "/lib/python3", "/lib/twinrun/"});
}

struct Shortened {
    Lines lines;
    bool is_cut = false;  ///< More output follows the error.
};

/// `margin` is what a launcher puts before each line, such as "[rank0]: ". The result is empty if
/// no frame is in the user's code.
Shortened shorten_traceback(std::span<const std::string> lines, const std::string& margin) {
    constexpr std::size_t most_frames = 4;
    constexpr std::size_t most_lines_of_the_error = 6;
    const auto text_of = [&](const std::string& line) {
        return line.substr(std::min(margin.size(), line.size()));
    };
    std::vector<Lines> frames;
    for (; !lines.empty() && text_of(lines.front()).starts_with("  "); lines = lines.subspan(1)) {
        const std::string text = text_of(lines.front());
        if (text.starts_with("  File \"")) {
            frames.push_back({text});
        } else if (!frames.empty() && text.find_first_not_of(" ^~") != std::string::npos) {
            frames.back().push_back(text);
        }
    }
    std::erase_if(frames, [](const Lines& frame) { return !is_users_frame(frame.front()); });
    if (frames.empty()) {
        return {};
    }
    Lines kept;
    for (const Lines& frame : std::span(frames).last(std::min(frames.size(), most_frames))) {
        kept.insert(kept.end(), frame.begin(), frame.end());
    }
    for (const std::string& line : lines.first(std::min(lines.size(), most_lines_of_the_error))) {
        if (line.starts_with(margin)) {
            kept.push_back(text_of(line));
        }
    }
    return {kept, lines.size() > most_lines_of_the_error};
}

}  // namespace

Lines last_words(const Lines& output) {
    const auto last_few = [&](std::ptrdiff_t count) {
        return Lines(output.end() - std::min(std::ssize(output), count), output.end());
    };
    // A launcher such as torchrun prints a traceback of its own after the program's.
    bool is_the_last = true;
    for (std::size_t line = output.size(); line-- > 1;) {
        const std::size_t margin = output[line].find("  File \"");
        if (margin == std::string::npos ||
            !output[line - 1].ends_with("(most recent call last):")) {
            continue;
        }
        auto [kept, is_cut] =
            shorten_traceback(std::span(output).subspan(line), output[line].substr(0, margin));
        // The program may have handled that error, and failed later for another reason.
        if (std::exchange(is_the_last, false) && is_cut && !kept.empty()) {
            kept.emplace_back("…");
            std::ranges::move(last_few(4), std::back_inserter(kept));
        }
        if (!kept.empty()) {
            return kept;
        }
    }
    return last_few(10);
}

}  // namespace twinrun
