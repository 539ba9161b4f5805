#pragma once

// What the words of console text mean.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/logs/series_name.h"

namespace twinrun {

enum class LabelKind : std::uint8_t {
    none,  ///< There are no words, or only one such as "train" or "val".
    value,
    step,
    epoch,
    rank,
    gpu,  ///< A rank in "[GPU 1]", and otherwise a value.
    run,
    ignored,  ///< Part of a date, a device, an address or a source line.
};

enum class Section : std::uint8_t { unchanged, training, evaluation };

struct Label {
    std::string name;
    std::string counter_name;  ///< The word that names a counter: "step" in "finished step".
    std::string unit;          ///< The " (ms)" that ends "time (ms)".
    LabelKind kind = LabelKind::value;
    Section section = Section::unchanged;  ///< What the rest of the line is about.
    bool names_section = false;            ///< If so, the name needs no "val/" prefix.
    bool names_loss = false;  ///< The training loss, unless the line is about evaluation.
    bool has_digit = false;
    std::optional<std::int64_t> rank;  ///< The 1 of "[rank1]" or "[GPU1]".
};

Label interpret_label(std::string_view text);

/// Whether there is only one word, and it is a phase such as "train" or "val".
bool names_phase(const Words& words);

/// Returns the run's label if the line is like "Run 1:" or "The second run gives", or else "".
std::string run_heading(std::string_view line);

/// The cells of a line whose columns are aligned with spaces, or ruled with bars.
std::vector<std::string_view> aligned_cells(std::string_view line, bool may_hold_spaces);

/// The names in a line of `count` column headings, or none if it is a sentence.
std::vector<std::string_view> column_headings(std::string_view line, std::size_t count);

}  // namespace twinrun
