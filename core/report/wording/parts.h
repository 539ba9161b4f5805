#pragma once

// The parts from which an answer is put together. Only core/report includes this.

#include <fmt/format.h>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/answer.h"
#include "core/report/wording/diagnosis.h"
#include "core/report/wording/phrases.h"
#include "core/results/growth.h"

namespace twinrun {

using Lines = std::vector<std::string>;

// The headline, the detail, the cure and the particular sections, for each kind of question.
Answer answer_on_recordings(const Results& results, const Report& report);
Answer answer_on_rounding(const RoundingReport& rounding);
Answer answer_on_logs(const Results& results, const Report& report);
Answer answer_on_checkpoints(const Report& report, const CheckpointReport& files);

/// Turns the answer on the last pair of runs into the answer of the search for a fix.
void reword_for_fix(Answer& answer, const Results& results, const Fix& fix);

/// The code or command that the evidence suggests, without the guesses that `fix` would also try.
std::string suggested_code(const Results& results, const Finding& finding);

// The words for each family of symptoms. They are empty for a symptom of another family.
std::optional<Wording> words_for_op(const Evidence& seen, const Finding& finding);
std::optional<Wording> words_for_event(const Evidence& lead, const Finding& finding);
std::optional<Wording> words_for_input(const Evidence& lead, const Finding& finding);
std::optional<Wording> words_for_state(const Evidence& lead, const Finding& finding);
std::optional<Wording> words_for_rounding(const Evidence& seen, const Finding& finding);
std::optional<Wording> words_for_log(const Evidence& seen, const Finding& finding);
std::optional<Wording> words_for_checkpoint(const Evidence& seen, const Finding& finding);
std::optional<Wording> words_for_output(const Evidence& seen, const Finding& finding);
std::optional<Wording> words_for_nonfinite(const Evidence& seen, const Finding& finding);

struct TrailEntry {
    TWINRUN_RECORD(TrailEntry);
    TWINRUN_FIELD(std::string, source);
    TWINRUN_FIELD(std::string, what);
};

/// At most six of the user's lines, from the cause to the op.
std::vector<TrailEntry> trail_of(const Finding& finding);

/// A new line with the command that would test the cause. Empty if there is nothing to test.
std::string how_to_test(const Results& results, const Finding& finding);

/// Adds the trail, the trials that have tested the cause, and the inputs that none has tested.
void add_cause_sections(Answer& answer, const Results& results, const Finding& finding);

std::string nonfinite_headline(const Finding& finding);

/// Each run's line or value. Empty unless the finding is in an output.
std::vector<Location> both_outputs(const Finding& finding);

/// For an all-clear: a sentence on what else was compared, with a space before it.
std::string outputs_compared(const Report& report);
Section outputs_section(const Report& report);

/// The text must begin with a word of ours, and not with a name of the user's.
inline std::string as_capital(std::string text) {
    text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    return text;
}

constexpr const char* how_to_record = "run `twinrun run -o s.h5 -- python train.py`.";

/// For logs and checkpoints alike.
std::string cure_for_files(const Report& report);

/// When the loss first shows the difference, and how large that gets.
std::string loss_story(const Results& results, const Report& report);

/// Empty, unless both runs end with a loss that is not finite. They look equal from then on.
std::string blow_up(const Results& results);

/// As in "The relative distance of the weights".
std::string subject_of(Series series);

Section growth_section(const Results& results);
std::string checkpoints_beside_logs(const CheckpointReport& files);

/// Adds what zooming in, replays, copies and the reference have shown.
void add_trial_sections(Answer& answer, const Results& results);

/// As in "; run B's weight = run A's × 2". Empty if there is no such relation.
std::string describe_relation(const Evidence& seen);

/// A sentence on other types of weights and other versions of libraries, with a space after it.
std::string obvious_differences(const Report& report);

void add_grafts_and_precision(Answer& answer, const RoundingReport& rounding);

/// What a judgement of rounding does not cover.
Lines not_judged(const RoundingReport& rounding);

}  // namespace twinrun
