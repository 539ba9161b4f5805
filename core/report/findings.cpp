#include "core/report/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/analysis/comparer.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/change.h"
#include "core/report/closer_look_sentences.h"
#include "core/report/rounding_sentences.h"
#include "core/report/sentences.h"
#include "core/report/spread.h"

namespace twinrun {
namespace {

using Lines = std::vector<std::string>;

std::string range_of(double lowest, double highest) {
    const std::string low = short_number(lowest);
    const std::string high = short_number(highest);
    return low == high ? low : low + " to " + high;
}

const char* outcome_of(const Attempt& attempt) {
    if (attempt.broke_the_run) {
        return "made the program fail, when it was tried for";
    }
    if (attempt.was_unneeded) {
        return "proved unneeded for";
    }
    return attempt.worked ? "removed" : "did not remove";
}

Lines describe_attempts(const Fix& fix) {
    return collect(fix.attempts, [](const Attempt& attempt) {
        const Origin& origin = attempt.origin;
        return fmt::format("{} {} the difference {}{}{}.", describe(attempt.remedy),
                           outcome_of(attempt), place_of(origin),
                           origin.source.empty() ? "" : " at ", origin.source);
    });
}

/// The line as it was when the program ran, between its neighbours, and both runs' values.
Lines describe_change(const Results& results) {
    const Change change = change_of(results, 2).value_or(Change());
    Lines lines;
    if (change.source) {
        lines = numbered_lines(*change.source);
        lines.insert(lines.begin(), change.place);
    }
    lines.insert(lines.end(), change.values.begin(), change.values.end());
    return lines;
}

std::string describe_spread(const Replays& replays) {
    if (replays.differing_elements == 0) {
        return fmt::format("{} replays on the same inputs gave one result.", replays.count);
    }
    return fmt::format(
        "{} replays on the same inputs gave {} distinct results: {} of {} differ, by at most {} "
        "and {} ULP.",
        replays.count, replays.distinct_results, replays.differing_elements,
        counted(replays.elements, "element"), short_number(replays.largest_absolute),
        short_count(static_cast<double>(replays.largest_ulps)));
}

Lines describe_replays(const Explanation& explanation) {
    Lines lines;
    std::vector<double> errors;
    for (const Replays& replays : explanation.replays) {
        std::string line = describe_spread(replays);
        if (!replays.errors.empty()) {
            const auto [least, largest] = std::ranges::minmax(replays.errors);
            line +=
                fmt::format(" The relative error against float64 is {}.", range_of(least, largest));
            errors.insert(errors.end(), {least, largest});
        }
        lines.push_back(explanation.replays.size() == 1
                            ? line
                            : fmt::format("Set up as run {}: {}", name_of(replays.run), line));
    }
    if (!explanation.why_not.empty() || lines.empty()) {
        lines.push_back(explanation.why_not);
        return lines;
    }
    const Replays& first = explanation.replays.front();
    constexpr double alike = 10;
    if (first.contested_cells > 0) {
        lines.push_back(fmt::format(
            "Several values are aimed at {}. Any of them may stay, so no result is the right one.",
            counted(first.contested_cells, "cell")));
    } else if (lines.size() == 1 && first.distinct_results == 1) {
        lines.emplace_back(
            "The difference did not show again; a race can hide, as on an idle machine.");
    } else if (!errors.empty() && std::ranges::max(errors) <= alike * std::ranges::min(errors)) {
        lines.emplace_back("All are about as close, so neither run is the wrong one.");
    }
    return lines;
}

std::string subject_of(Series series) {
    return series == Series::loss ? "The loss's gap"
                                  : "The relative distance of the " + name_of(series);
}

Lines describe_growth(const Results& results, const GrowthStory& story) {
    Lines lines;
    Lines crossings;
    for (std::size_t index = 0; index < story.crossings.size(); ++index) {
        // If one step crosses several powers, only the highest is named.
        const auto [power, step] = story.crossings[index];
        if (index + 1 == story.crossings.size() || story.crossings[index + 1].step != step) {
            crossings.push_back(fmt::format("{} at {}{}",
                                            power == 0 ? "1" : fmt::format("1e{}", power),
                                            crossings.empty() ? "step " : "", step));
        }
    }
    if (!crossings.empty()) {
        lines.push_back(fmt::format("{} passed {}.", subject_of(leading_series(results)),
                                    join(crossings, ", ")));
    }
    if (const auto& rate = story.rate) {
        const double steps = std::numbers::ln10 / std::log(rate->factor_per_step);
        lines.push_back(fmt::format(
            "From step {} to {} it grew tenfold every {} steps (R² {:.2f}).", rate->first_step,
            rate->last_step, steps < 100 ? fmt::format("{:.2g}", steps) : short_count(steps),
            rate->r_squared));
    }
    if (const auto flip = results.first_flip()) {
        lines.push_back(
            fmt::format("{} first differed at step {}{}{}{}{}. From there on, the runs take "
                        "different branches.",
                        flip->kind == FlipKind::max_pool ? "A max-pool's choice" : "A ReLU's sign",
                        flip->step, flip->module.empty() ? "" : ", in layer ", flip->module,
                        flip->source.empty() ? "" : " at ", flip->source));
    }
    return lines;
}

Lines describe_other_runs(const Results& results) {
    Lines lines;
    if (const std::string answer = whether_it_matters(results); !answer.empty()) {
        lines.push_back(answer);
    }
    const std::string subject = subject_of(leading_series(results));
    if (const auto copies = copies_of(results)) {
        lines.push_back(fmt::format("{} of the {} other copies parted from run A.",
                                    copies->diverged, copies->count - 1));
        if (copies->last.highest > 0) {
            lines.back() +=
                fmt::format(" {} is {} at step {}.", subject,
                            range_of(copies->last.lowest, copies->last.highest), copies->last.step);
        }
    }
    if (const OtherGrowth* const reference = find_other(results, OtherKind::reference)) {
        const auto gap = last_gap(results, *reference);
        lines.push_back(gap ? fmt::format("{} from {} is {} at step {}.", subject, reference->label,
                                          short_number(gap->distance), gap->step)
                            : "Nothing could be compared with " + reference->label + ".");
    }
    return lines;
}

/// One line for each op and source, however many layers share them.
Lines describe_races(const RecordingReport& report) {
    std::vector<std::pair<std::string, Lines>> uses;
    for (const auto& [op, module, source, caller] : report.would_race) {
        const std::string place = fmt::format("{}{}{}{}{}", op, source.empty() ? "" : " at ",
                                              source, caller.empty() ? "" : ", from ", caller);
        auto known = std::ranges::find(uses, place, &decltype(uses)::value_type::first);
        known = known != uses.end() ? known : uses.insert(known, {place, {}});
        if (!module.empty()) {
            known->second.push_back(module);
        }
    }
    return collect(uses, [](const auto& use) {
        const auto& [place, layers] = use;
        const std::string others =
            layers.size() > 1 ? " and " + counted(std::ssize(layers) - 1, "more layer") : "";
        return layers.empty() ? place : place + ", in " + layers.front() + others;
    });
}

Lines describe_series(const LogReport& logs) {
    Lines lines;
    Lines left_out;
    for (const SeriesComparison& series : logs.series) {
        Lines names{series.name_a, series.name_b == series.name_a ? "" : series.name_b};
        std::erase(names, "");
        const std::string name = join(names, " / ");
        if (series.left_out) {
            left_out.push_back(fmt::format("{} ({})", name, name_of(*series.left_out)));
        } else if (series.first_difference && series.largest_difference) {
            const LossDifference& largest = *series.largest_difference;
            lines.push_back(fmt::format(
                "{}: differs from step {}; {} at step {}", name, series.first_difference->step,
                std::isfinite(largest.absolute) ? short_number(largest.absolute) + " apart"
                                                : "not finite in one run",
                largest.step));
        } else {
            lines.push_back(
                fmt::format("{}: equal in {}", name, counted(series.steps_compared, "step")));
        }
    }
    if (!left_out.empty()) {
        lines.insert(lines.begin(),
                     "Left out, unless --series names them: " + join(left_out, ", "));
    }
    return lines;
}

}  // namespace

Lines Section::first_lines(std::size_t most) const {
    Lines first(lines.begin(), lines.begin() + std::min<std::ptrdiff_t>(most, std::ssize(lines)));
    if (lines.size() > most) {
        first.push_back(fmt::format("and {} more", lines.size() - most));
    }
    return first;
}

std::string whether_it_matters(const Results& results) {
    const auto gaps = final_loss_gaps(results);
    if (!gaps) {
        return "";
    }
    const std::string& other = find_other(results, OtherKind::reference)->label;
    if (gaps->reference == 0) {
        return fmt::format(
            "With {}, the final loss is run A's own, so that gives no scale for the twins' gap of "
            "{}.",
            other, short_number(gaps->twins));
    }
    const double share = gaps->twins / gaps->reference;
    const char* answer = "about as much as";
    if (share < 0.1) {
        answer = "far less than";
    } else if (!(share <= 3)) {
        answer = "more than";
    }
    return fmt::format(
        "It matters {} {} does: the twins' final losses are {} apart, against {} for {}.", answer,
        other, short_number(gaps->twins), short_number(gaps->reference), other);
}

std::vector<Section> findings_of(const Results& results) {
    if (!results.report) {
        return {};
    }
    const Report& report = *results.report;
    const auto story = story_of(results);
    const RoundingReport* const rounding = results.up_to_rounding();
    const auto& [zoom, values] = results.closer_look;
    std::vector<Section> sections{
        {"The line to change", describe_change(results), true},
        {"The values there", values && results.first_difference() != nullptr
                                 ? describe_values(*values, *results.first_difference())
                                 : Lines()},
        {"Zoomed in", zoom ? describe_zoom(*zoom) : Lines()},
        {"What was tried", results.fix ? describe_attempts(*results.fix) : Lines()},
        {"The origin, replayed",
         results.explanation ? describe_replays(*results.explanation) : Lines()},
        {"Series", report.logs() != nullptr ? describe_series(*report.logs()) : Lines()},
        {"Why it grew", story && rounding == nullptr ? describe_growth(results, *story) : Lines()},
        {"What amplified it", rounding == nullptr ? describe(results.amplifiers) : Lines()},
        {"Does it matter?", describe_other_runs(results)},
        {"Would race on a GPU",
         report.recordings() != nullptr ? describe_races(*report.recordings()) : Lines()}};
    if (rounding != nullptr) {
        const std::vector<Section> own = rounding_sections(*rounding);
        sections.insert(sections.begin() + 1, own.begin(), own.end());
    }
    std::erase_if(sections, [](const Section& section) { return section.lines.empty(); });
    return sections;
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
