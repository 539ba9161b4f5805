#pragma once

// The answer to the user's question, in words. It is worded once, in wording/, and the terminal,
// the window, HTML and Markdown only lay it out.

#include "core/report/section.h"
#include "core/results/results.h"

namespace twinrun {

/// Which colour an answer is shown in.
TWINRUN_ENUM(Tone, neutral, all_clear, alarm);

/// What a script that calls twinrun is told.
enum class Status : std::uint8_t { passed, differs, undecided };

constexpr const char* emulation_notice =
    "Emulated: the shuffled kernels add in a random order, as a GPU might. This was no real race.";

struct Location {
    std::string text;  ///< As in "First differs at train.py:20", or "Run A: accuracy 0.91".
    std::string code;  ///< The user's line there, if the session has it.
};

/// One run's source around the line at which two versions part.
struct SourceSide {
    std::string title;  ///< As in "Run A: old.py:19".
    Excerpt excerpt;

    [[nodiscard]] Section as_section() const;
};

struct Answer {
    Tone tone = Tone::neutral;
    Status status = Status::undecided;
    bool is_emulated = false;  ///< Every layout then shows the `emulation_notice`.

    // What a reader in a hurry needs: what happened, where, and what to do.
    std::string headline;
    std::string detail;
    std::vector<Location> where;
    std::string cure;
    std::string code;  ///< The cure as code or as a command, if it can be put that way.

    // The evidence.
    Section spotlight;  ///< The source around the last location, or a failed run's last words.
    std::vector<SourceSide> sources;  ///< Run A's and run B's, to be shown side by side. Or none.
    std::vector<std::string> values;  ///< Both runs' values at the finding.
    std::vector<Section> sections;

    std::vector<std::string> limits;  ///< What the answer does not cover.

    /// All of the evidence but the two sources, without the sections that are empty.
    [[nodiscard]] std::vector<Section> evidence() const;

    /// The evidence, and then the limits.
    [[nodiscard]] std::vector<Section> body() const;

    /// The code or, without any, the cure as a comment. Empty if the answer names no line either.
    [[nodiscard]] std::string to_paste() const;
};

Answer answer_for(const Results& results);

/// Everything about how the runs were set up, side by side: first what differs and can pick a
/// kernel, then what else differs, then the rest. For one run, B's side repeats A's.
std::vector<SettingDifference> setups_side_by_side(const Results& results);

}  // namespace twinrun
