#pragma once

// Findings in words, shared by the terminal, the window and exported plots.

#include "core/report/results.h"

namespace twinrun {

constexpr const char* emulation_notice =
    "Emulated: the shuffled kernels add in a drawn order, as a GPU might. This was no real race.";

/// As a person would write it: 0.108, 2.4e-7.
std::string short_number(double value, int digits = 3);

/// In full up to 99999, and then as 2.1e6.
std::string short_count(double count);

/// Says where an origin is, as in "in the backward of head.upsample (bilinear upsampling)".
std::string place_of(const Origin& origin);

/// What was seen at an origin, and what to do about it.
struct Diagnosis {
    std::string evidence;  ///< A clause, such as "same inputs, different result".
    std::string advice;
};

Diagnosis diagnose(const Origin& origin);
Diagnosis diagnose(const Lead& lead, const Origin& origin);

/// As in "default_rng(0)". Without a call, it is the one that seeds that module's generator.
std::string seeded_call(const std::string& call, const std::string& module);

/// A sentence for each of the report's caveats.
std::vector<std::string> not_observed(const Report& report);

/// The same or, for a judgement up to rounding, what that does not cover.
std::vector<std::string> not_observed(const Results& results);

std::string describe(const Caveat& caveat, const Report& report);

/// For a comparison of logs, as in "to the 4 decimals printed".
std::string how_closely(const Report& report);

/// Which colour a verdict is shown in.
TWINRUN_ENUM(Tone, neutral, all_clear, alarm);

Tone tone_of(const Results& results);

/// The verdict and, if the runs diverged, where.
std::string verdict_headline(const Results& results);

/// The verdict's headline or, after a search for a fix, that search's.
std::string headline(const Results& results);

/// What follows from it for the loss (or, without one, the layers), or how far the comparison
/// looked.
std::string detail(const Results& results);

/// What to do next.
std::string next_step(const Results& results);

// After a search for a fix, these take the place of the verdict's sentences.
std::string fix_headline(const Results& results, const Fix& fix);
std::string fix_detail(const Results& results, const Fix& fix);
std::string fix_next_step(const Results& results, const Fix& fix);

/// "equal", or the relative distance, as in "2.4e-7" and "about 0.1".
std::string describe(const Distance& distance, const char* estimate_mark = "about ");

/// As in "output gradient".
std::string describe(Role role);

/// As in "threads: 1 in A, 2 in B".
std::string describe(const SettingDifference& setting);
std::string describe(const ValueDifference& value);

/// As in "OMP_NUM_THREADS=1", or "a seed at data.py:9".
std::string describe(const Remedy& remedy);

/// As in "×1.4" and "×310".
std::string short_factor(double factor);

/// As in "×310 in the backward of step 2, from 2e-7 to 6.2e-5".
std::string describe(const Gain& gain);
std::vector<std::string> describe(const Amplifiers& amplifiers);

/// As in "seeding: manual_seed".
std::string title_of(const Event& event);
std::vector<std::string> values_of(const Event& event);

/// A sentence that says what to write where.
std::string how_to_make(const Edit& edit);

}  // namespace twinrun
