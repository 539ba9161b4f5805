#include "core/workflows/cause_search.h"

#include <set>

#include "core/analysis/leads/lead_causes.h"
#include "core/base/collect.h"
#include "core/plan/run_setup.h"
#include "core/trials/tapes.h"

namespace twinrun {
namespace {

using Clock = std::chrono::steady_clock;

/// A set of two strings has the same order under half of all hash seeds.
constexpr std::uint64_t most_hash_seeds = 6;

struct OutOfTime : std::exception {};

/// The inputs of one run, as a trial can be given them.
struct Inputs {
    Tapes tapes;
    std::uint64_t hash_seed;
};

bool has_two_commands(const Baseline& baseline) {
    return baseline.request.runs.front().command != baseline.request.runs.back().command;
}

/// How likely the input is to be the cause. This decides only the order of the trials.
double weight_of(const Evidence& input, const Finding& origin) {
    using enum Symptom;
    const bool is_a_lead = std::ranges::any_of(origin.leads, [&](const Evidence& lead) {
        return lead.symptom == input.symptom &&
               (input.symptom == never_seeded ? lead.subject == input.subject
                                              : lead.line == input.line);
    });
    if (input.line
            .empty()) {  // The hash seed, or PyTorch's first seed, which most programs replace.
        return is_a_lead ? 100 : 0.1;
    }
    const bool is_mostly_logged = input.is({clock_value, temporary_name, process_id});
    const double in_a_library = is_mostly_logged ? 0.25 : 1;
    const double in_own_code = is_mostly_logged ? 6 : 8;
    return (input.source.empty() ? in_own_code : in_a_library) * (is_a_lead ? 2 : 1);
}

class Search {
public:
    Search(const Baseline& baseline, const PartedPair& pair, const Results& compared,
           const std::filesystem::path& session, const SearchPlan& plan)
        : baseline_(&baseline),
          plan_(&plan),
          origin_(*compared.first_difference()),
          last_step_(origin_.is_in_an_output() ? StepRange().last : origin_.step),
          seeds_of_runs_{RunSetup(compared.runs[0].info).hash_seed,
                         RunSetup(compared.runs[1].info).hash_seed},
          a_{Tapes(pair.tapes[0], last_step_), seeds_of_runs_[0].value_or(1)},
          b_{Tapes(pair.tapes[1], last_step_), a_.hash_seed},
          suspects_(suspects_among(a_, b_)),
          trials_(baseline, pair, compared, session, plan.record_for_values) {}

    SearchResult run() {
        found_.finding = origin_;
        try {
            found_.outcome = search();
        } catch (const OutOfTime&) {
            found_.outcome = SearchOutcome::too_long;
        } catch (const Error& error) {
            found_.why_not = why_not_made(error);
        }
        if (found_.outcome == SearchOutcome::no_input) {
            found_.finding = with_inputs_ruled_out(origin_);
        }
        return {found_, trials_.captures()};
    }

private:
    SearchOutcome search() {
        const Reading first = try_with(a_, b_, suspects_, suspects_.size());
        if (first == PinnedTrials::failed) {
            throw Error(trials_.latest_failure());
        }
        first_reading_ = first;
        const Inputs of_first{Tapes(trials_.latest_tapes(), last_step_), a_.hash_seed};
        const bool repeats_run_a = first == trials_.of_run(Side::a);
        if (has_two_commands(*baseline_) && !repeats_run_a) {
            return first == trials_.of_run(Side::b) ? SearchOutcome::no_input
                                                    : SearchOutcome::undecided;
        }
        if (repeats_run_a && release_by_halves(a_, b_, suspects_, trials_.of_run(Side::b), false)) {
            return SearchOutcome::found;
        }
        for (std::uint64_t turn = 1; turn < (has_fixed_hash_seed() ? 3 : most_hash_seeds); ++turn) {
            const std::uint64_t seed = seeds_of_runs_[1].value_or(a_.hash_seed + turn);
            const Inputs reseeded{a_.tapes, seed};
            varies_identities_ = true;
            const Reading second = try_with(reseeded, reseeded, {}, 0);
            if (second != first) {
                return search_identities(of_first, seed, second);
            }
            varies_identities_ = false;
            // Pinned threads take turns, which can give a result that neither run had.
            if (turn == 1 && !repeats_run_a && search_between_trials()) {
                return SearchOutcome::found;
            }
        }
        return varies_otherwise_ ? SearchOutcome::no_input : outcome_without_a_cause();
    }

    [[nodiscard]] bool has_fixed_hash_seed() const { return seeds_of_runs_[1].has_value(); }

    [[nodiscard]] SearchOutcome outcome_without_a_cause() const {
        return readings_.size() == 1 ? SearchOutcome::not_repeated : SearchOutcome::undecided;
    }

    bool search_between_trials() {
        return !suspects_.empty() &&
               release_by_halves(a_, b_, suspects_, try_with(a_, b_, suspects_, 0), true);
    }

    SearchOutcome search_identities(const Inputs& of_first, std::uint64_t seed, Reading second) {
        if (second == PinnedTrials::failed) {
            throw Error(trials_.latest_failure());
        }
        const Inputs of_second{Tapes(trials_.latest_tapes(), last_step_), seed};
        varies_otherwise_ = false;
        const std::vector<TapedInput> suspects = suspects_among(of_first, of_second);
        if (release_by_halves(of_first, of_second, suspects, second, true)) {
            return SearchOutcome::found;
        }
        return varies_otherwise_ || suspects.empty() ? SearchOutcome::no_input
                                                     : SearchOutcome::undecided;
    }

    /// The likeliest comes first. The hash seed comes last, since it stands behind the others.
    [[nodiscard]] std::vector<TapedInput> suspects_among(const Inputs& a, const Inputs& b) const {
        std::vector<TapedInput> suspects = differing_inputs(a.tapes, b.tapes);
        std::ranges::stable_sort(suspects, std::greater(), [this](const TapedInput& input) {
            return weight_of(input.about, origin_);
        });
        if (a.hash_seed != b.hash_seed) {
            suspects.push_back({.about = {Symptom::hash_seed}});
        }
        return suspects;
    }

    /// Returns whether a cause was found. `with_none` is the result with all of `b`'s values.
    bool release_by_halves(const Inputs& a, const Inputs& b,
                           const std::vector<TapedInput>& suspects, Reading with_none,
                           bool none_was_tried) {
        const auto weigh = [this](const TapedInput& each) {
            return weight_of(each.about, origin_);
        };
        // An op that draws shows its generator's state, so its result cannot agree by chance.
        const bool is_beyond_chance = origin_.evidence.symptom == Symptom::generator_state &&
                                      !origin_.leads.empty() && is_an_input(origin_.leads.front());
        const auto causes = find_causes(
            {.weights = collect(suspects, weigh),
             .try_with = [&](std::size_t pinned) { return try_with(a, b, suspects, pinned); },
             .with_none = with_none,
             .none_was_tried = none_was_tried,
             .with_all = first_reading_.value_or(0),
             .all_was_repeated = !varies_identities_,
             .trials_to_spend = is_beyond_chance ? 0
                                                 : plan_->trials_to_spend -
                                                       static_cast<int>(found_.trials.size())});
        varies_otherwise_ |= !causes;
        if (!causes || causes->empty()) {
            return false;
        }
        if (readings_.contains(PinnedTrials::failed)) {
            throw Error(trials_.latest_failure());  // A failure is no result to tell causes by.
        }
        for (const std::size_t cause : *causes) {
            const StoredSource& source = suspects[cause].source;
            std::ranges::copy(source.source_places,
                              std::back_inserter(found_.source.source_places));
            std::ranges::copy(source.source_texts, std::back_inserter(found_.source.source_texts));
        }
        found_.finding = with_tested_causes(
            origin_, collect(*causes, [&](std::size_t cause) { return suspects[cause].about; }));
        return true;
    }

    /// The first suspects get `a`'s values, and all other inputs `b`'s.
    Reading try_with(const Inputs& a, const Inputs& b, const std::vector<TapedInput>& suspects,
                     std::size_t pinned) {
        if (plan_->time_limit && Clock::now() - began_ > *plan_->time_limit) {
            throw OutOfTime();
        }
        std::map<std::string, std::filesystem::path> pins;
        std::vector<std::string> process_ids;
        // With all suspects pinned, the trial is to repeat that run in everything.
        for (const Inputs* run :
             pinned == suspects.size() ? std::array{&b, &a} : std::array{&a, &b}) {
            for (const TapedInput& input : run->tapes.inputs) {
                pins[input.key] = run->tapes.folder;
                if (input.about.symptom == Symptom::process_id) {
                    process_ids.push_back(input.key);
                }
            }
        }
        PinnedTrial trial{.varies_identities = varies_identities_,
                          .released = static_cast<std::int64_t>(suspects.size() - pinned)};
        for (const TapedInput& suspect : std::span(suspects).first(pinned)) {
            pins[suspect.key] = a.tapes.folder;
            trial.pinned.push_back(suspect.about.line.empty() ? name_of_seed(suspect.about)
                                                              : suspect.about.line);
        }
        baseline_->observer.on_stage("Testing its cause: trial " +
                                     std::to_string(found_.trials.size() + 1));
        const std::uint64_t hash_seed = (pinned == suspects.size() ? a : b).hash_seed;
        const auto run = [&] {
            for (const std::string& key : needs_real_process_id_ ? process_ids : Keys()) {
                pins.erase(key);
            }
            return trials_.run(pins, hash_seed);
        };
        Reading reading = run();
        // The program may look its process up by that id, as it does to measure its memory.
        if (reading == PinnedTrials::failed && !process_ids.empty() &&
            !std::exchange(needs_real_process_id_, true)) {
            reading = run();
        }
        trial.result = result_of(reading);
        found_.trials.push_back(trial);
        readings_.insert(reading);
        return reading;
    }

    static std::string name_of_seed(const Evidence& input) {
        return input.symptom == Symptom::hash_seed ? "the hash seed" : "PyTorch's first seed";
    }

    [[nodiscard]] TrialResult result_of(Reading reading) const {
        if (reading == first_reading_ &&
            (varies_identities_ || reading != trials_.of_run(Side::a))) {
            return TrialResult::as_first_trial;
        }
        if (reading == trials_.of_run(Side::a)) {
            return TrialResult::as_run_a;
        }
        if (reading == trials_.of_run(Side::b)) {
            return TrialResult::as_run_b;
        }
        return reading == PinnedTrials::failed ? TrialResult::failed : TrialResult::other;
    }

    using Keys = std::vector<std::string>;

    const Baseline* baseline_;
    const SearchPlan* plan_;
    Finding origin_;
    StepIndex last_step_;
    std::array<std::optional<std::uint64_t>, 2> seeds_of_runs_;
    Inputs a_;
    Inputs b_;
    std::vector<TapedInput> suspects_;
    PinnedTrials trials_;
    Clock::time_point began_ = Clock::now();

    CauseSearch found_;
    std::optional<Reading> first_reading_;
    std::set<Reading> readings_;
    bool varies_identities_ = false;
    bool varies_otherwise_ = false;  ///< Two trials with the same inputs gave different results.
    bool needs_real_process_id_ = false;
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
