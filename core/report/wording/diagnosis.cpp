#include "core/report/wording/diagnosis.h"

#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

Wording words_for(const Evidence& seen, const Finding& finding) {
    for (const auto family :
         {words_for_op, words_for_event, words_for_input, words_for_state, words_for_rounding,
          words_for_log, words_for_checkpoint, words_for_output, words_for_nonfinite}) {
        if (auto words = family(seen, finding); words && seen.stored_clause.empty()) {
            return std::move(*words);
        }
    }
    return {seen.stored_clause, seen.stored_advice};
}

}  // namespace

Diagnosis diagnose(const Finding& finding) {
    Diagnosis all{words_for(finding.evidence, finding)};
    const bool is_shown = finding.certainty != Certainty::unknown;
    const auto add_other = [&all](const char* opening, const Wording& words) {
        all.others.push_back(fmt::format("{} {}. {}", opening, words.clause, words.advice));
    };
    // What a resume is known to have lost is a better guess than that it lost something.
    std::vector<Evidence> leads = finding.leads;
    std::span<const Evidence> not_restored = finding.not_restored;
    if (!is_shown && !not_restored.empty() && !leads.empty() &&
        leads.front().symptom == Symptom::lost_otherwise && leads.front().copy_saved_at.empty()) {
        leads.insert(leads.begin(), not_restored.front());
        not_restored = not_restored.subspan(1);
    }
    for (const Evidence& lead : leads) {
        Wording words = words_for(lead, finding);
        const bool lies_on_the_way =
            lead.names_a_sample() ||
            (lead.symptom == Symptom::other_seed && finding.certainty == Certainty::tested);
        if (&lead != &leads.front() && lies_on_the_way) {
            all.clause += "; " + words.clause;
        } else if (&lead != &leads.front()) {
            add_other(is_shown ? "Also," : "It may also be because", words);
        } else {
            // A lead on the op's own generator says all that the op's symptom does.
            if (finding.evidence.symptom != Symptom::generator_state) {
                words.clause.insert(0, all.clause + (is_shown ? "; " : ", which may be because "));
            }
            all = {std::move(words)};
        }
    }
    if (finding.inputs_are_ruled_out && finding.certainty != Certainty::tested) {
        all.clause += "; no recorded input explains it";
        all.advice =
            "Trials with the same seeds, clocks, listings and orders still differed. " +
            (finding.leads.empty()
                 ? "Look for what the two runs are told to do differently, for a compiled library "
                   "with a generator or threads of its own, and for data from outside, as over "
                   "the network."
                 : all.advice);
    }
    for (const Evidence& lost : not_restored) {
        add_other("Also,", words_for(lost, finding));
    }
    return all;
}

}  // namespace twinrun
