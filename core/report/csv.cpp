#include "core/report/csv.h"

#include <algorithm>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/answer.h"
#include "core/report/wording/phrases.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

using Row = std::vector<std::string>;

/// A spreadsheet shows a cell that starts with an apostrophe as it is. Semicolons are quoted
/// because some split on them.
std::string text_cell(const std::string& text) {
    std::string cell = printable(text);
    const std::size_t start = cell.find_first_not_of(" \n");
    if (start != std::string::npos &&
        std::string_view("=+-@").find(cell[start]) != std::string::npos) {
        cell.insert(0, "'");
    }
    if (cell.find_first_of(",;\"\n") == std::string::npos) {
        return cell;
    }
    return '"' + join(split(cell, '"'), "\"\"") + '"';
}

void write_row(const TextSink& sink, const Row& row) {
    sink(join(row, ",") + "\n");
}

std::string mark(bool is_true) {
    return is_true ? "true" : "false";
}

void append_distance(Row& row, const Distance& distance) {
    const bool known = distance.is_known();
    row.insert(row.end(),
               {known ? format_number(distance.absolute) : "",
                known ? format_number(distance.relative) : "", name_of(distance.measure)});
}

/// A cell for each series, in the measure in which that is plotted.
Row floors_at(const Results& results, StepIndex step) {
    const auto floors =
        std::ranges::equal_range(results.floors().floor, step, {}, &GrowthPoint::step);
    return collect(all_values<Series>(), [&](Series series) {
        return floors.empty() || distance_of(floors.front(), series).measure == Measure::none
                   ? ""
                   : format_number(plotted_value(floors.front(), series));
    });
}

/// As name, run A's cell and run B's.
std::vector<Row> rounding_rows(const Results& results, const Answer& answer) {
    std::vector<Row> rows;
    if (const RoundingReport* const rounding = results.up_to_rounding()) {
        if (const auto& beyond = rounding->first_beyond) {
            const Excess& excess = beyond->evidence.excess;
            rows = {{"beyond: step", std::to_string(beyond->step)},
                    {"beyond: phase", name_of(phase_of(excess.role))},
                    {"beyond: module", beyond->module},
                    {"beyond: op", beyond->op},
                    {"beyond: source", beyond->source},
                    {"beyond: distance", format_number(excess.distance)},
                    {"beyond: floor", format_number(excess.floor)}};
            for (const auto& [name, a, b] : beyond->values) {
                rows.push_back({"beyond: " + name, a, b});
            }
        }
        for (const std::string& sentence : answer.limits) {
            rows.push_back({"not observed", sentence});
        }
        for (const auto& [run, key] : rounding->unpaired) {
            rows.push_back({"unpaired " + describe(key.role), "", ""});
            rows.back()[run == Side::a ? 1 : 2] = key.name.text();
        }
    }
    return rows;
}

}  // namespace

void write_loss_csv(const Results& results, StepRange steps, const TextSink& sink) {
    Row header{"step"};
    std::vector<std::pair<const ScalarSeries*, StepIndex>> curves;
    std::vector<StepIndex> all_steps;
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        for (const ScalarSeries& curve : results.runs[run].losses) {
            header.push_back(text_cell((run == 0 ? "a_" : "b_") + curve.name));
            curves.emplace_back(&curve, results.shift_of(run));
            for (std::size_t index = 0; index < curve.values.size(); ++index) {
                all_steps.push_back(curve.step_of(index) + results.shift_of(run));
            }
        }
    }
    header.emplace_back("emulated");
    write_row(sink, header);
    std::ranges::sort(all_steps);
    all_steps.erase(std::ranges::unique(all_steps).begin(), all_steps.end());
    std::erase_if(all_steps, [steps](StepIndex step) { return !steps.contains(step); });
    for (const StepIndex step : all_steps) {
        Row row{std::to_string(step)};
        for (const auto& [curve, shift] : curves) {
            const auto value = curve->at(step - shift);
            row.push_back(value ? format_number(*value) : "");
        }
        row.push_back(mark(results.emulated()));
        write_row(sink, row);
    }
}

void write_growth_csv(const std::vector<NamedResults>& sessions, StepRange steps,
                      const TextSink& sink) {
    const bool has_floors = std::ranges::any_of(sessions, [](const NamedResults& session) {
        return !session.results->floors().floor.empty();
    });
    const auto finish_row = [&](Row row, const std::string& emulated, const std::string& session,
                                const Row& floors) {
        row.push_back(emulated);
        if (sessions.size() > 1) {
            row.push_back(text_cell(session));
        }
        if (has_floors) {
            row.insert(row.end(), floors.begin(), floors.end());
        }
        write_row(sink, row);
    };
    Row header{"step"};
    for (const Series series : all_values<Series>()) {
        for (const char* column : {"_absolute", "_relative", "_measure"}) {
            header.push_back(name_of(series) + column);
        }
    }
    finish_row(header, "emulated", "session", collect(all_values<Series>(), [](Series series) {
                   return name_of(series) + "_floor";
               }));
    for (const auto& [name, results] : sessions) {
        for (const GrowthPoint& point : results->growth) {
            Row row{std::to_string(point.step)};
            for (const Series series : all_values<Series>()) {
                append_distance(row, distance_of(point, series));
            }
            if (steps.contains(point.step)) {
                finish_row(row, mark(results->emulated()), name, floors_at(*results, point.step));
            }
        }
    }
}

void write_layers_csv(const std::function<DistanceGrid()>& next,
                      std::span<const std::size_t> layers, bool emulated, const TextSink& sink) {
    write_row(sink, {"step", "layer", "role", "absolute", "relative", "measure", "emulated"});
    for (DistanceGrid grid = next(); grid.steps > 0; grid = next()) {
        for (StepIndex step = 0; step < grid.steps; ++step) {
            for (const std::size_t layer : layers) {
                const LayerKey& key = grid.layers[layer];
                Row row{std::to_string(grid.first_step + step), text_cell(key.name.text()),
                        name_of(key.role)};
                append_distance(row, grid.at(step, layer).distance());
                row.push_back(mark(emulated));
                write_row(sink, row);
            }
        }
    }
}

void write_floors_csv(const Results& results, StepRange steps,
                      const std::function<bool(std::size_t layer)>& is_wanted,
                      const TextSink& sink) {
    write_row(sink,
              {"step", "layer", "role", "relative", "floor", "floors", "measure", "emulated"});
    const Floors& floors = results.floors();
    for (const JudgedLayer& judged : floors.judged) {
        if (const LayerKey& key = floors.layers[judged.layer];
            steps.contains(judged.step) && is_wanted(judged.layer)) {
            write_row(sink, {std::to_string(judged.step), text_cell(key.name.text()),
                             name_of(key.role), format_number(judged.distance),
                             format_number(judged.floor), format_number(judged.multiple()),
                             name_of(judged.measure), mark(results.emulated())});
        }
    }
}

void write_tensor_csv(const Inspection& inspection, bool emulated, const TextSink& sink) {
    const Tensor& shown = *inspection.shown();
    const auto& [a, b] = inspection.tensors;
    Row header;
    for (std::size_t axis = 0; axis < shown.shape.size(); ++axis) {
        header.push_back("dim" + std::to_string(axis));
    }
    header.insert(header.end(),
                  {"a", "b", "differs", "absolute", "relative", "ulps", "collides", "emulated"});
    write_row(sink, header);
    for (std::int64_t index = 0; index < element_count(shown); ++index) {
        Row row;
        for (const std::int64_t coordinate : coordinates_of(index, shown.shape)) {
            row.push_back(std::to_string(coordinate));
        }
        for (const auto& tensor : inspection.tensors) {
            row.push_back(tensor && are_alike(*tensor, shown) ? describe_value(*tensor, index)
                                                              : "");
        }
        const bool has_both = inspection.difference.has_value();
        row.push_back(has_both ? mark(bits_at(*a, index) != bits_at(*b, index)) : "");
        for (const DifferenceKind kind : all_values<DifferenceKind>()) {
            row.push_back(has_both ? format_number(difference_at(*a, *b, index, kind)) : "");
        }
        row.insert(row.end(),
                   {mark(std::ranges::binary_search(inspection.contested, index)), mark(emulated)});
        write_row(sink, row);
    }
}

void write_summary_csv(const Results& results, const TextSink& sink) {
    const Answer answer = answer_for(results);
    const std::string emulated = mark(answer.is_emulated);
    write_row(sink, {"name", "a", "b", "emulated"});
    for (const auto& [name, text] : {std::pair{"verdict", answer.headline},
                                     {"detail", answer.detail},
                                     {"advice", answer.cure}}) {
        write_row(sink, {name, text_cell(text), "", emulated});
    }
    for (Row row : rounding_rows(results, answer)) {
        row.resize(3);
        write_row(sink, {text_cell(row[0]), text_cell(row[1]), text_cell(row[2]), emulated});
    }
    for (const SettingDifference& row : setups_side_by_side(results)) {
        write_row(sink, {text_cell(row.name), text_cell(row.a.value_or("")),
                         results.runs.size() == 2 ? text_cell(row.b.value_or("")) : "", emulated});
    }
}

}  // namespace twinrun
