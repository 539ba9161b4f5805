#include "core/workflows/cause_search.h"

#include <cmath>

#include "core/analysis/leads/lead_causes.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/workflows/input_mixer.h"

namespace twinrun {
namespace {

/// A set of two strings has the same order under half of all hash seeds.
constexpr std::uint64_t most_hash_seeds = 6;

bool has_two_commands(const Baseline& baseline) {
    return baseline.request.runs.front().command != baseline.request.runs.back().command;
}

/// The one that Python is started with. A program that sets the variable itself does so too late.
std::optional<std::uint64_t> hash_seed_of(const RunRequest& run, const Variation& changes) {
    constexpr const char* name = "PYTHONHASHSEED";
    return parse_number<std::uint64_t>(changes.variables.contains(name) ? changes.variables.at(name)
                                                                        : run.variable(name));
}

/// How likely the input is to be the cause. This decides only the order of the trials.
double weight_of(const Evidence& input, const Finding& origin) {
    using enum Symptom;
    // These are the hash seed, and PyTorch's first seed, which most programs replace.
    if (input.line.empty()) {
        const bool op_draws = origin.evidence.symptom == generator_state;
        return input.symptom == never_seeded && op_draws ? 100 : 0.1;
    }
    const bool is_a_lead = std::ranges::any_of(origin.leads, [&](const Evidence& lead) {
        return lead.symptom == input.symptom &&
               (input.symptom == never_seeded ? lead.subject == input.subject
                                              : lead.line == input.line);
    });
    const bool is_mostly_logged = input.is({clock_value, temporary_name, process_id});
    const double in_a_library = is_mostly_logged ? 0.25 : 1;
    const double in_own_code = is_mostly_logged ? 4 : 8;
    return (input.source.empty() ? in_own_code : in_a_library) + (is_a_lead ? 8 : 0);
}

class Search {
public:
    Search(const Baseline& baseline, const PartedPair& pair, const Results& compared,
           const std::filesystem::path& session, const SearchPlan& plan)
        : baseline_(&baseline),
          trials_to_spend_(plan.trials_to_spend),
          origin_(*compared.first_difference()),
          last_step_(origin_.is_in_an_output() ? StepRange().last : origin_.step),
          hash_seed_of_b_(hash_seed_of(baseline.request.runs[1], pair.changes)),
          a_{Tapes(pair.tapes[0], last_step_),
             hash_seed_of(baseline.request.runs[0], pair.changes).value_or(1)},
          b_{Tapes(pair.tapes[1], last_step_), a_.hash_seed},
          trials_(baseline, pair, compared, session, plan.record_for_values),
          mixer_(trials_, baseline.observer, plan.deadline) {}

    SearchResult run() {
        found_.finding = origin_;
        try {
            search();
        } catch (const OutOfTime&) {
            found_.outcome = has_shown_something() ? found_.outcome : SearchOutcome::too_long;
        } catch (const Error& error) {
            found_.why_not = why_not_made(error);
        }
        found_.trials = mixer_.log();
        return {found_, trials_.captures()};
    }

private:
    [[nodiscard]] bool has_shown_something() const {
        return found_.outcome != SearchOutcome::not_made;
    }

    void search() {
        const Suspects of_runs = suspects_among(a_, b_, {});
        const Reading first = mixer_.try_with(of_runs, of_runs.row.size());
        const Inputs of_first = latest_inputs(a_.hash_seed);
        const bool repeats_run_a = first == trials_.of_run(Side::a);
        if (repeats_run_a && release_by_halves(of_runs, {.with_none = trials_.of_run(Side::b),
                                                         .with_all = first,
                                                         .all_was_repeated = true})) {
            return;
        }
        if (has_two_commands(*baseline_) && !repeats_run_a) {
            end_without_a_cause(first == trials_.of_run(Side::b));
            return;
        }
        for (std::uint64_t turn = 1; turn < (hash_seed_of_b_ ? 3 : most_hash_seeds); ++turn) {
            const Inputs reseeded{a_.tapes, hash_seed_of_b_.value_or(a_.hash_seed + turn)};
            const Reading second =
                mixer_.try_with({reseeded, reseeded, {}, {.compared_with = 1}}, 0);
            if (second != first) {
                search_identities(of_first, first, latest_inputs(reseeded.hash_seed), second);
                return;
            }
            // Pinned threads take turns, which can give a result that neither run had.
            if (turn == 1 && !repeats_run_a && !of_runs.row.empty() &&
                release_by_halves(of_runs, {.with_none = mixer_.try_with(of_runs, 0),
                                            .none_was_tried = true,
                                            .with_all = first,
                                            .all_was_repeated = true})) {
                return;
            }
        }
        end_without_a_cause(varies_otherwise_);
    }

    void search_identities(const Inputs& of_first, Reading first, const Inputs& of_second,
                           Reading second) {
        const Suspects suspects = suspects_among(of_first, of_second, {.compared_with = 1});
        if (release_by_halves(suspects,
                              {.with_none = second, .none_was_tried = true, .with_all = first})) {
            if (found_.finding.leads.front().symptom == Symptom::hash_seed) {
                follow_variables(of_first, of_second.hash_seed);
            }
            return;
        }
        end_without_a_cause(varies_otherwise_ || suspects.row.empty());
        if (found_.outcome == SearchOutcome::no_input) {
            follow_variables(of_first, of_first.hash_seed);
        }
    }

    /// For a cause that has no line: the hash seed, or something that is not recorded.
    void follow_variables(const Inputs& inputs, std::uint64_t other_hash_seed) {
        const PinnedTrial kind{.compared_with = std::ssize(mixer_.log()) + 1,
                               .follows_variables = true};
        const Reading one = mixer_.try_with({inputs, inputs, {}, kind}, 0);
        const Inputs of_one = latest_inputs(other_hash_seed);
        const Inputs reseeded{inputs.tapes, other_hash_seed};
        const Reading other = mixer_.try_with({reseeded, reseeded, {}, kind}, 0);

        // A variable that is not pinned must get the value that the program computes.
        Suspects variables{reseeded, reseeded, {}, kind};
        variables.row = differing_inputs(of_one.tapes, Tapes(trials_.latest_tapes(), last_step_));
        std::ranges::reverse(variables.row);
        variables.source_of_suspects = &of_one.tapes;
        const bool is_of_hash_seed = other_hash_seed != inputs.hash_seed;
        if (release_by_halves(variables, {.with_none = other,
                                          .none_was_tried = true,
                                          .with_all = one,
                                          .cause_is_noisy = true}) &&
            is_of_hash_seed) {
            found_.finding.leads.front().symptom = Symptom::hash_seed;
        }
        found_.finding.inputs_are_ruled_out |=
            !is_of_hash_seed && found_.outcome == SearchOutcome::found;
    }

    void end_without_a_cause(bool are_inputs_ruled_out) {
        if (are_inputs_ruled_out) {
            found_.outcome = SearchOutcome::no_input;
            found_.finding = with_inputs_ruled_out(origin_);
        } else {
            const bool has_hidden = mixer_.all_gave_one_result() && !has_two_commands(*baseline_);
            found_.outcome = has_hidden ? SearchOutcome::not_repeated : SearchOutcome::undecided;
        }
    }

    [[nodiscard]] Inputs latest_inputs(std::uint64_t hash_seed) const {
        return {Tapes(trials_.latest_tapes(), last_step_), hash_seed};
    }

    /// The likeliest comes first. The hash seed comes last, since it stands behind the others.
    [[nodiscard]] Suspects suspects_among(const Inputs& a, const Inputs& b,
                                          PinnedTrial kind) const {
        std::vector<TapedInput> row = differing_inputs(a.tapes, b.tapes);
        std::ranges::stable_sort(row, std::greater(), [this](const TapedInput& input) {
            return weight_of(input.about, origin_);
        });
        if (a.hash_seed != b.hash_seed) {
            row.push_back({.about = {Symptom::hash_seed}});
        }
        return {a, b, std::move(row), std::move(kind)};
    }

    /// The plan has what is known of the row's two ends. Returns whether a cause was found.
    bool release_by_halves(const Suspects& suspects, HalvingPlan plan) {
        for (const TapedInput& suspect : suspects.row) {
            // Of the variables, the first that differs has mostly made the others differ.
            plan.weights.push_back(plan.cause_is_noisy ? 1 / std::pow(plan.weights.size() + 1, 2)
                                                       : weight_of(suspect.about, origin_));
        }
        plan.try_with = [&](std::size_t pinned) { return mixer_.try_with(suspects, pinned); };
        // An op that draws shows its generator's state, so its result cannot agree by chance.
        if (origin_.evidence.symptom != Symptom::generator_state || origin_.leads.empty() ||
            !is_an_input(origin_.leads.front())) {
            plan.trials_to_spend = trials_to_spend_ - static_cast<int>(mixer_.log().size());
        }
        const auto causes = find_causes(plan);
        varies_otherwise_ = !causes;
        if (!causes || causes->empty()) {
            return false;
        }
        for (const std::size_t cause : *causes) {
            found_.source.add(suspects.row[cause].source);
        }
        found_.outcome = SearchOutcome::found;
        const auto about = [&](std::size_t cause) { return suspects.row[cause].about; };
        found_.finding = with_tested_causes(origin_, collect(*causes, about));
        return true;
    }

    const Baseline* baseline_;
    int trials_to_spend_;
    Finding origin_;
    StepIndex last_step_;
    std::optional<std::uint64_t> hash_seed_of_b_;
    Inputs a_;
    Inputs b_;
    PinnedTrials trials_;
    InputMixer mixer_;
    CauseSearch found_;
    bool varies_otherwise_ = false;  ///< Two trials with the same inputs gave different results.
};

}  // namespace

bool may_come_from_an_input(const Baseline& baseline, const Results& compared) {
    const Finding* const origin = compared.first_difference();
    if (origin == nullptr || !baseline.request.searches_for_causes() ||
        !can_begin_again(compared) || origin->level < Level::ops || origin->is_in_a_kernel() ||
        origin->cause == Cause::uninitialized_memory || origin->cause == Cause::environment) {
        return false;
    }
    if (origin->leads.empty()) {
        return !has_two_commands(baseline) || origin->cause != Cause::control_flow;
    }
    // Between two commands, any other lead is most likely what the user has changed.
    const Evidence& lead = origin->leads.front();
    return has_two_commands(baseline) ? is_an_input(lead) || lead.names_a_sample()
                                      : !is_a_hazard(lead);
}

SearchResult search_for_cause(const Baseline& baseline, const PartedPair& pair,
                              const Results& compared, const std::filesystem::path& session,
                              const SearchPlan& plan) {
    return Search(baseline, pair, compared, session, plan).run();
}

}  // namespace twinrun
