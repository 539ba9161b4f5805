#include "core/report/answer.h"

#include <functional>

#include "core/analysis/comparer.h"
#include "core/plan/run_setup.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

Answer answer_on_one_run(const RunOverview& run) {
    const std::string steps = counted(run.steps, "step");
    if (run.end.ending == Ending::failed) {
        return {.headline = "Run A failed after " + steps + ".",
                .detail = run.end.message,
                .cure = "Its steps so far are kept. Mend the error, and run it again."};
    }
    const bool is_complete = run.end.ending == Ending::completed;
    return {.status = is_complete ? Status::passed : Status::undecided,
            .headline = "One run of " + steps + ", recorded alone.",
            .detail = is_complete ? "It ran to its end." : "It was stopped. " + run.end.message,
            .cure = "Compare it with another recording: twinrun compare A.h5 B.h5"};
}

Answer answer_on_two_runs(const Results& results, Report report) {
    Answer answer;
    if (const RoundingReport* const rounding = results.up_to_rounding()) {
        answer = answer_on_rounding(*rounding);
        // These are about single ops, or about a pairing that the judgement has made anew.
        const bool has_paired_by_content = rounding->floor_from == FloorSource::float64;
        std::erase_if(report.caveats, [&](const Caveat& caveat) {
            using enum Limit;
            const Limit limit = caveat.limit;
            return limit == unpaired_layers || limit == side_threads || limit == lone_number ||
                   limit == unfinished_differences ||
                   (has_paired_by_content && (limit == extra_steps || limit == unpaired_tail));
        });
    } else {
        if (const CheckpointReport* const files = report.checkpoints()) {
            answer = answer_on_checkpoints(report, *files);
        } else {
            answer = report.logs() != nullptr ? answer_on_logs(results, report)
                                              : answer_on_recordings(results, report);
        }
        if (report.verdict != Verdict::inconclusive) {
            answer.status = report.verdict == Verdict::identical ? Status::passed : Status::differs;
        }
    }
    if (answer.status != Status::undecided) {
        answer.tone = answer.status == Status::passed ? Tone::all_clear : Tone::alarm;
    }
    std::ranges::move(not_observed(report), std::back_inserter(answer.limits));
    return answer;
}

Location location_of(const Results& results, const std::string& opening, const std::string& line,
                     const std::string& library_line, Side run) {
    const auto stored = results.stored_lines(line, 0, run);
    const std::string code = stored ? stored->lines.front() : "";
    return {opening + " " + describe_line(line, library_line),
            code.substr(std::min(code.find_first_not_of(' '), code.size()))};
}

bool has_other_code(const Results& results, const Finding& finding) {
    return location_of(results, "", finding.source, "", finding.run()).code !=
           location_of(results, "", finding.twin_source, "", other_than(finding.run())).code;
}

bool has_other_source(const Results& results, const Finding& finding) {
    return finding.twin_source != finding.source || has_other_code(results, finding);
}

/// Run A's line and run B's, and the user's line that calls them unless another is to be changed.
std::vector<Location> locations_of_versions(const Results& results, const Finding& finding) {
    std::vector where{location_of(results, "Both are at", finding.source, "", Side::b)};
    if (has_other_source(results, finding)) {
        where = {location_of(results, "Run A is at", finding.twin_source, "", Side::a),
                 location_of(results, "Run B is at", finding.source, "", Side::b)};
    }
    if (!finding.caller.empty() && finding.change_at == finding.caller) {
        where.push_back(location_of(results, "That is called from", finding.caller, "", Side::b));
    }
    return where;
}

/// Names the op's line and, if it is another one, the line that the first lead points to.
std::vector<Location> locations_of(const Results& results, const Finding& finding) {
    const bool is_shown = finding.certainty != Certainty::unknown;
    const bool is_line_to_change = is_shown && diagnose(finding).edits_its_line;
    const std::string to_change = "The line to change is";
    const bool has_two_lines = finding.change_at != finding.users_line();
    std::vector<Location> where = both_outputs(finding);
    const Side run = finding.run();
    if (finding.twin_run == Side::a) {
        where = locations_of_versions(results, finding);
    } else if (!finding.source.empty()) {
        std::string opening = "First differs at";
        if (finding.is_nonfinite()) {
            opening = "It arises at";
        } else if (is_line_to_change && !has_two_lines && finding.caller.empty()) {
            opening = to_change;
        } else if (finding.is_beyond_rounding()) {
            opening = "Run " + name_of(finding.evidence.excess.run) + " first differs at";
        }
        where.push_back(location_of(results, opening, finding.users_line(),
                                    finding.caller.empty() ? "" : finding.source, run));
    }
    if (const Evidence& seen = finding.evidence; seen.symptom == Symptom::nan_from_infinity &&
                                                 !seen.line.empty() &&
                                                 seen.line != finding.users_line()) {
        where.push_back(location_of(results, "The infinity comes from", seen.line, "", run));
    }
    if (finding.twin_run == Side::b && has_other_source(results, finding)) {
        where.push_back(location_of(results, "Run B is at", finding.twin_source, "", Side::b));
    }
    if (has_two_lines && !finding.change_at.empty()) {
        const std::string library_line = finding.leads.empty() ? "" : finding.leads.front().source;
        const std::string comes_from = is_shown ? "It comes from" : "It may come from";
        where.push_back(
            location_of(results, is_line_to_change && library_line.empty() ? to_change : comes_from,
                        finding.change_at, library_line, run));
    }
    return where;
}

/// Every kind of finding gets its place, its source and its values here.
void add_finding(Answer& answer, const Results& results, const Finding& finding) {
    answer.where = locations_of(results, finding);
    answer.values = collect(finding.values, [](const auto& value) { return describe(value); });
    answer.sections.insert(answer.sections.begin(), {"Further causes", diagnose(finding).others});
    add_cause_sections(answer, results, finding);
    if (finding.twin_run == Side::b && finding.evidence.symptom == Symptom::arguments &&
        finding.certainty != Certainty::tested && has_other_code(results, finding)) {
        answer.cure =
            "The two lines differ. To see the values, and whether the results differ by more than "
            "rounding, add --allow rounding.";
    }
    constexpr int lines_around = 6;
    const bool twin_is_a = finding.twin_run == Side::a;
    const std::string& line_a = twin_is_a ? finding.twin_source : finding.source;
    const std::string& line_b = twin_is_a ? finding.source : finding.twin_source;
    const auto of_a = results.stored_lines(line_a, lines_around, Side::a);
    const auto of_b = results.stored_lines(line_b, lines_around, Side::b);
    if (of_a && of_b && (twin_is_a || has_other_source(results, finding))) {
        answer.sources = {{"Run A: " + short_place(line_a), *of_a},
                          {"Run B: " + short_place(line_b), *of_b}};
    }
    const bool is_shown_there = !answer.sources.empty() && finding.change_at == finding.source;
    if (const auto source = results.stored_lines(finding.change_at, 2, finding.run());
        source && !is_shown_there) {
        answer.spotlight =
            SourceSide{"Around " + short_place(finding.change_at), *source}.as_section();
    }
}

/// A NaN matters more than whether it repeats, so the rest of the answer moves down.
void lead_with_nonfinite(Answer& answer, const Results& results, const Finding& finding) {
    const std::string verdict = std::exchange(answer.headline, nonfinite_headline(finding));
    Section rest{"The comparison"};
    if (answer.status != Status::passed) {
        rest.lines = collect(answer.where, &Location::text);
        rest.lines.insert(rest.lines.begin(), answer.detail);
        rest.lines.insert(rest.lines.end(), answer.values.begin(), answer.values.end());
        rest.lines.push_back(answer.cure);
    }
    answer.detail = verdict;
    answer.cure = diagnose(finding).advice;
    answer.code.clear();
    answer.spotlight = {};
    answer.sources.clear();
    answer.tone = Tone::alarm;
    answer.sections.insert(answer.sections.begin(), std::move(rest));
    add_finding(answer, results, finding);
}

void add_failures(Answer& answer, const Results& results) {
    for (std::size_t run = results.runs.size(); run-- > 0;) {
        const RunEnd& end = results.runs[run].end;
        answer.tone = end.ending == Ending::failed ? Tone::alarm : answer.tone;
        if (!end.last_words.empty()) {
            const Lines lines = split(end.last_words, '\n');
            answer.sections.insert(answer.sections.begin(), std::move(answer.spotlight));
            answer.spotlight = {"Run " + run_label(run) + "'s last output", lines,
                                Section::Form::source, lines.size() - 1};
        }
    }
}

/// One line for each op and source, however many layers share them.
Section races_section(const RecordingReport& report) {
    std::vector<std::pair<std::string, Lines>> uses;
    for (const auto& [op, module, source, caller] : report.would_race) {
        const std::string place =
            op_title(op) + (source.empty() ? "" : " at ") +
            (caller.empty() ? short_place(source) : describe_line(caller, source));
        auto known = std::ranges::find(uses, place, &decltype(uses)::value_type::first);
        known = known != uses.end() ? known : uses.insert(known, {place, {}});
        if (!module.empty()) {
            known->second.push_back(module);
        }
    }
    const auto describe_use = [](const auto& use) {
        return use.second.empty() ? use.first : use.first + ", in " + first_few(use.second, 1);
    };
    return {.title = "Would race on a GPU",
            .lines = collect(uses, describe_use),
            .summary = counted(std::ssize(uses), "op")};
}

Section files_section(const std::vector<KeptFolder>& folders) {
    Lines lines = collect(folders, [](const KeptFolder& kept) {
        return fmt::format("What run {} wrote{} is in {}", name_of(kept.run),
                           kept.is_elsewhere ? " outside its folder" : "", kept.folder);
    });
    if (!lines.empty()) {
        lines.emplace_back(
            "They were kept apart from your own files. The next session of this name replaces "
            "them.");
    }
    return {"The runs' files", lines};
}

}  // namespace

Answer answer_for(const Results& results) {
    Answer answer = results.report ? answer_on_two_runs(results, *results.report)
                                   : answer_on_one_run(results.runs.front());
    if (results.report && results.recordings() != nullptr) {
        const auto describe_setting = [](const auto& setting) { return describe(setting); };
        answer.sections.insert(
            answer.sections.begin(),
            {"The set-ups differ",
             collect(results.report->environment_differences, describe_setting)});
    }
    if (const Finding* const finding = results.finding()) {
        add_finding(answer, results, *finding);
    }
    if (results.has_verdict(Verdict::diverged) && results.recordings() != nullptr) {
        answer.detail.insert(0, obvious_differences(results.report.value_or(Report())));
    }
    add_trial_sections(answer, results);
    const Finding* const leading = results.finding();
    if (const auto nonfinite = results.first_nonfinite();
        nonfinite && !results.trials.fix && (leading == nullptr || !leading->is_nonfinite())) {
        lead_with_nonfinite(answer, results, *nonfinite);
    }
    add_failures(answer, results);
    if (const auto& fix = results.trials.fix) {
        reword_for_fix(answer, results, *fix);
    } else if (const std::string trial = RunSetup(results.runs.front().info).trial;
               !trial.empty()) {
        answer.headline.insert(0, "A trial with " + trial + ". ");
    }
    if (const RecordingReport* const recordings = results.recordings()) {
        answer.sections.push_back(races_section(*recordings));
    }
    answer.sections.push_back(files_section(results.kept_files));
    answer.is_emulated = results.emulated();
    if (std::ranges::any_of(results.runs, [](const RunOverview& run) {
            return RunSetup(run.info).gpu_is_simulated;
        })) {
        answer.detail.insert(0, "The GPU was simulated. ");
    }
    return answer;
}

Section SourceSide::as_section() const {
    Section section{title, {}, Section::Form::source, excerpt.marked - excerpt.first};
    for (auto number = excerpt.first; const std::string& line : excerpt.lines) {
        section.lines.push_back(fmt::format("{:>4}  {}", number++, line));
    }
    return section;
}

std::vector<Section> Answer::evidence() const {
    std::vector<Section> all{spotlight, {"The values there", values}};
    all.insert(all.end(), sections.begin(), sections.end());
    std::erase_if(all, std::mem_fn(&Section::is_empty));
    return all;
}

std::vector<Section> Answer::body() const {
    std::vector<Section> all = evidence();
    if (!limits.empty()) {
        all.push_back({"Not observed", limits});
    }
    return all;
}

std::string Answer::to_paste() const {
    // As a comment, since it may be pasted into a program or a shell.
    return printable(!code.empty() || where.empty()
                         ? code
                         : "# " + join(split(where.back().text + ". " + cure, '\n'), "\n# "));
}

std::vector<SettingDifference> setups_side_by_side(const Results& results) {
    const RunInfo& a = results.runs.front().info;
    const RunInfo& b = results.runs.back().info;
    std::vector<SettingDifference> rows = pair_settings(a, b);
    if (std::ranges::count(rows, "command", &SettingDifference::name) == 0) {
        rows.insert(rows.begin(), {"command", join(a.command, " "), join(b.command, " ")});
    }
    std::ranges::stable_sort(rows, {}, [](const SettingDifference& row) {
        return std::pair(row.a == row.b, row.a != row.b && !row.picks_kernels);
    });
    return rows;
}

}  // namespace twinrun
