// The words for how a cause reaches the first difference, and for the trials that have tested it.

#include <map>
#include <ranges>

#include "core/analysis/leads/lead_causes.h"
#include "core/plan/run_setup.h"
#include "core/report/wording/lead_phrases.h"

namespace twinrun {
namespace {

std::string what_it_does(const Evidence& lead) {
    using enum Symptom;
    static const std::map<Symptom, const char*> verbs{
        {no_seed, "makes a generator without a seed"},
        {other_seed, "sets a seed that differs"},
        {seeded_in_one, "sets a seed in one run only"},
        {extra_draw, "draws in one run only"},
        {listing_order, "lists a folder"},
        {listing_contents, "lists a folder"},
        {set_order, "takes a set's order"},
        {string_hash, "hashes a string"},
        {other_file, "reads a file"},
        {clock_value, "reads the clock"},
        {entropy_value, "takes entropy from the system"},
        {temporary_name, "makes up a name"},
        {process_id, "reads the process id"},
        {object_address, "reads an address"},
        {task_order, "starts threads"},
        {result_order, "takes results as they come"},
        {assigned_value, "assigns a value that differs"},
        {hash_seed, "assigns a value that differs"},
        {lost_position, "makes the loader"},
        {other_samples, "makes the loader"},
        {sample_values, "makes the sample"},
        {other_mode, "sets the mode"}};
    if (lead.symptom == never_seeded) {
        return "draws from " + generator_of(lead.subject) + ", which has no seed";
    }
    if (lead.is({missed_keys, lost_generator, lost_optimizer_state, lost_attributes, counters,
                 lost_otherwise})) {
        return "loads the checkpoint";
    }
    const auto known = verbs.find(lead.symptom);
    return known != verbs.end() ? known->second : "sets it up";
}

std::string what_it_was_given(const PinnedTrial& trial) {
    const std::string lines = trial.pinned.size() <= 2
                                  ? "for " + join(trial.pinned, " and ")
                                  : fmt::format("for {} inputs, the last being {}",
                                                trial.pinned.size(), trial.pinned.back());
    if (trial.compared_with == 0) {
        if (trial.released == 0 || trial.pinned.empty()) {
            return trial.released == 0 ? "all of run A's inputs" : "all of run B's inputs";
        }
        return "run A's values " + lines + ", and run B's elsewhere";
    }
    if (trial.pinned.empty()) {
        return trial.follows_variables ? "the same inputs, following the variables"
                                       : "run A's inputs, and another hash seed";
    }
    if (trial.follows_variables) {
        return fmt::format("trial {}'s values {}", trial.compared_with, lines);
    }
    return trial.released == 0 ? fmt::format("all of trial {}'s values", trial.compared_with)
                               : fmt::format("trial {}'s values {}, and the other hash seed",
                                             trial.compared_with, lines);
}

std::string what_it_gave(const PinnedTrial& trial) {
    constexpr std::array results{"run A's result", "run B's result", "a new result", "an error"};
    return trial.repeats_trial > 0 ? fmt::format("trial {}'s result", trial.repeats_trial)
                                   : results.at(static_cast<std::size_t>(trial.result));
}

Section trials_section(const CauseSearch& search) {
    Section section{.title = "Trials", .table = {{"Trial", "Was given", "Gave"}}};
    for (const PinnedTrial& trial : search.trials) {
        section.table.rows.push_back({std::to_string(section.table.rows.size() + 1),
                                      what_it_was_given(trial), what_it_gave(trial)});
    }
    Lines& lines = section.lines;
    switch (search.outcome) {
        case SearchOutcome::found:
            lines.emplace_back("A trial's result is what it computes where the runs first differ.");
            break;
        case SearchOutcome::not_repeated:
            lines.emplace_back("The difference did not come back, so no cause was tested.");
            break;
        case SearchOutcome::undecided:
            lines.emplace_back("No single input was shown to be the cause.");
            break;
        case SearchOutcome::too_long:
            lines.emplace_back("The cause was not tested, as that takes more than five minutes.");
            break;
        case SearchOutcome::not_made:
            lines.push_back("The cause was not tested. " + search.why_not);
            break;
        default:
            break;
    }
    return section;
}

Lines describe_untested(const Finding& finding) {
    return collect(finding.untested_inputs, [](const Evidence& input) {
        return fmt::format("{} {}{}.", input.line, what_it_does(input),
                           input.values.empty() ? "" : " (" + both_values(input) + ")");
    });
}

constexpr std::size_t longest = 6;

/// From the lines that wrote what differs, through the user's calls, to the op.
std::vector<TrailEntry> trail_between_versions(const Finding& finding) {
    std::vector<TrailEntry> trail;
    const auto add = [&](const std::string& line, const std::string& what) {
        if (!line.empty() && line != finding.source && trail.size() + 1 < longest &&
            std::ranges::count(trail, TrailEntry{line, what}) == 0) {
            trail.push_back({line, what});
        }
    };
    for (const Writer& writer : finding.evidence.writers | std::views::take(3)) {
        add(writer.line, fmt::format("{} run {}'s {}", writer.is_caller ? "asks for" : "last sets",
                                     name_of(writer.run), writer.subject));
    }
    for (const UsersCall& call :
         finding.evidence.calls | std::views::take(3) | std::views::reverse) {
        if (!call.function.starts_with('_') && !call.function.empty()) {
            add(call.line, "calls `" + call.function + "`");
        } else if (call.line == finding.caller) {
            add(call.line, "calls the module");
        }
    }
    add(finding.twin_source, "is run A's line there");
    const Lines& candidates = finding.evidence.other_lines;
    for (const std::string& line : candidates) {
        add(line, "may hold the error");
    }
    trail.push_back({finding.source,
                     candidates.empty() ? "is where the runs first differ" : "may hold the error"});
    return trail;
}

}  // namespace

std::vector<TrailEntry> trail_of(const Finding& finding) {
    if (finding.twin_run == Side::a) {
        return trail_between_versions(finding);
    }
    std::vector<TrailEntry> trail;
    const auto add = [&](const std::string& line, const std::string& what) {
        const bool is_the_ops = line == finding.users_line() && !trail.empty();
        if (!line.empty() && !is_the_ops && trail.size() + 1 < longest &&
            std::ranges::count(trail, line, &TrailEntry::source) == 0) {
            trail.push_back({line, what});
        }
    };
    for (const Evidence& lead : finding.leads) {
        // Further leads are other causes, or guesses. A seed and a sample lie on the way.
        const bool is_first = &lead == &finding.leads.front();
        if (!is_first && !lead.names_a_sample() &&
            (lead.symptom != Symptom::other_seed || finding.certainty != Certainty::tested)) {
            continue;
        }
        for (const Seed& seed : finding.seeds) {
            if (lead.symptom == Symptom::never_seeded && seed.module == lead.subject) {
                add(seed.launched_at, "starts a process, which inherits no seed");
            }
        }
        add(lead.copy_saved_at, "saves a copy, and not the object in training");
        add(lead.line, what_it_does(lead));
        for (const UsersCall& call : lead.calls | std::views::take(3)) {
            add(call.line, "calls `" + call.function + "`");
        }
        if (lead.is({Symptom::no_seed, Symptom::other_seed}) && !lead.other_lines.empty()) {
            add(lead.other_lines.front(), "draws from that generator");
        }
    }
    add(finding.last_written_at, "is the last op to write the tensor");
    if (!finding.users_line().empty() &&
        (trail.empty() || trail.back().source != finding.users_line())) {
        trail.push_back({finding.users_line(), "is where the runs first differ"});
    }
    return trail;
}

std::string how_to_test(const Results& results, const Finding& finding) {
    const RunInfo& a = results.runs.front().info;
    const RunInfo& b = results.runs.back().info;
    const auto& search = results.trials.cause_search;
    const bool suspects_an_input = finding.leads.empty() || finding.leads.front().names_a_sample()
                                       ? finding.cause == Cause::data || finding.is_in_an_output()
                                       : is_an_input(finding.leads.front());
    if (!suspects_an_input || (search && search->outcome != SearchOutcome::too_long) ||
        finding.certainty == Certainty::tested || results.shift_of(1) != 0 || a.command.empty() ||
        b.command.empty() || !RunSetup(a).experiment.empty() || !RunSetup(a).revision.empty()) {
        return "";
    }
    // `fix` has no limit on its time.
    std::vector<std::string> words{"twinrun", search ? "fix" : "run", "-o", "test.h5"};
    if (!finding.is_in_an_output()) {
        words.insert(words.end(), {"--steps", std::to_string(finding.step + 1)});
    }
    if (b.command != a.command) {
        words.insert(words.end(), {"--command-b", quote_command(b.command)});
    }
    words.emplace_back("--");
    words.insert(words.end(), a.command.begin(), a.command.end());
    return "\nTo test the cause: " + quote_command(words);
}

void add_cause_sections(Answer& answer, const Results& results, const Finding& finding) {
    const std::vector<TrailEntry> trail = trail_of(finding);
    const auto& search = results.trials.cause_search;
    const auto describe_entry = [](const TrailEntry& entry) {
        return short_place(entry.source) + " " + entry.what + ".";
    };
    answer.sections.insert(
        answer.sections.begin(),
        {{finding.certainty == Certainty::unknown ? "The possible trail" : "The trail",
          trail.size() > answer.where.size() || !finding.evidence.writers.empty()
              ? collect(trail, describe_entry)
              : Lines()},
         search ? trials_section(*search) : Section(),
         {"Inputs that differ, untested", describe_untested(finding)}});
}

}  // namespace twinrun
