#pragma once

// Short phrases for single things, shared by the answer, the window's panels and the plots.

#include "core/analysis/fix/remedy.h"
#include "core/analysis/paths/gains.h"
#include "core/analysis/rounding/grafts.h"

namespace twinrun {

/// As a person would write it: 0.108, 2.4e-7.
std::string short_number(double value, int digits = 3);

/// In full up to 99999, and then as 2.1e6.
std::string short_count(double count);

/// As in "×1.4" and "×310".
std::string short_factor(double factor);

/// As in "a, b and 3 more".
std::string first_few(const std::vector<std::string>& names, std::size_t most);

/// An op as a user knows it: "layer_norm" for aten::native_layer_norm_backward.
std::string op_title(const std::string& op);

/// A value for --kernels without "aten::", which the option does not need.
std::string short_kernels(const std::string& kernels);

/// Leaves out the folder in which a library is installed.
std::string short_place(const std::string& line);

/// As in "train.py:9" or, with a library's line, "transformers/trainer.py:7, called from
/// train.py:9".
std::string describe_line(const std::string& line, const std::string& library_line);

/// As in "in the backward of head.upsample (bilinear upsampling)".
std::string place_of(const Finding& finding);

/// Its step, place and cause, for a list of findings.
std::string in_one_line(const Finding& finding);

/// "equal", or the relative distance, as in "2.4e-7" and "about 0.1".
std::string describe(const Distance& distance, const char* estimate_mark = "about ");

/// As in "output gradient".
std::string describe(Role role);

/// As in "threads: 1 in A, 2 in B". Of two long values, it shows the words that differ.
std::string describe(const SettingDifference& setting);
std::string describe(const ValueDifference& value);

/// Its id and, if that is known, its text.
std::string describe(const Token& token);

/// Its text with the spaces made visible, or else its id.
std::string label_of(const Token& token);

/// As in "Position 3, token 17, after h.2: 0.04 apart".
std::string describe_cell(const TokenMap& map, std::size_t layer, std::size_t token);

constexpr const char* token_map_help =
    "The relative distance at each token of one sequence, after each layer. ◆ marks where the runs "
    "first part. An empty cell was computed by only one of them.";

/// As in "×310 in the backward of step 2, from 2e-7 to 6.2e-5".
std::string describe(const Gain& gain);

/// As in "seeding: manual_seed".
std::string title_of(const Event& event);
std::vector<std::string> values_of(const Event& event);

/// As in "default_rng(0)". Without a call, it is the one that seeds that module's generator.
std::string seeded_call(const std::string& call, const std::string& module);

/// As in "OMP_NUM_THREADS=1", or "a fixed seed at data.py:9".
std::string describe(const Remedy& remedy);

/// Those changes to a program as one phrase. `kernels` is a value of --kernels.
std::string describe_changes(const Environment& variables, const std::string& kernels,
                             const std::vector<Edit>& edits);

/// A sentence that says what to write where.
std::string how_to_make(const Edit& edit);

/// A sentence for each of the report's caveats.
std::vector<std::string> not_observed(const Report& report);

/// For a comparison of logs, as in "to the 4 decimals printed".
std::string how_closely(const Report& report);

}  // namespace twinrun
