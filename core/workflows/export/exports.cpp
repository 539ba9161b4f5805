#include "core/workflows/export/exports.h"

#include <algorithm>
#include <fstream>
#include <thread>
#include <utility>

#include "core/base/text.h"
#include "core/process/child_process.h"
#include "core/process/programs.h"
#include "core/report/csv.h"
#include "core/report/markdown_report.h"
#include "core/report/page/html_report.h"
#include "core/report/wording/tensors.h"
#include "core/results/masking.h"
#include "core/store/workspace.h"
#include "core/tensors/elements.h"
#include "core/view/curves.h"
#include "core/workflows/export/output_file.h"
#include "core/workflows/export/reproducer.h"
#include "core/workflows/export/tensor_file.h"

namespace twinrun {
namespace {

std::shared_ptr<const Results> shareable(const SessionBrowser& session) {
    return std::make_shared<Results>(for_passing_on(*session.results()));
}

std::size_t choose_layer(const ExportPlan& plan, const Results& results, const StepDetail& detail) {
    const std::string in_step = "Step " + std::to_string(detail.step);
    if (!plan.layer && !plan.role) {
        if (const auto layer = telling_layer(results.focus(), detail)) {
            return *layer;
        }
        throw Error(in_step + " has no layers in this session.");
    }
    const auto merit = [&](const LayerDetail& layer) {
        return std::pair(plan.layer.value_or(layer.key.name.text()) == layer.key.name.text() &&
                             plan.role.value_or(layer.key.role) == layer.key.role,
                         layer.distance.differs());
    };
    const auto best = std::ranges::max_element(detail.layers, {}, merit);
    if (best == detail.layers.end() || !merit(*best).first) {
        throw Error(in_step + " has no " + (plan.role ? name_of(*plan.role) : "tensor") +
                    (plan.layer ? " of a layer '" + *plan.layer + "'" : "") +
                    "; `--plot layers -o layers.csv` lists the layers.");
    }
    return best - detail.layers.begin();
}

Inspection inspect(const ExportPlan& plan, const SessionBrowser& browser) {
    const StepDetail detail = browser.step(plan.step.value_or(browser.results()->focus_step()));
    Inspection inspection = browser.inspect(detail, choose_layer(plan, *browser.results(), detail));
    const Tensor* const shown = inspection.shown();
    if (shown == nullptr) {
        throw Error(describe(inspection.layer.key) + " in step " + std::to_string(detail.step) +
                    ". " + describe(inspection));
    }
    const std::int64_t planes = element_count(*shown) / PlaneLayout(shown->shape).plane_size();
    if (plan.plane.value_or(0) >= std::max<std::int64_t>(planes, 1)) {
        throw Error("This tensor has " + counted(std::max<std::int64_t>(planes, 1), "plane") +
                    ", counted from 0.");
    }
    return inspection;
}

void write_csv(const ExportPlan& plan, const ExportData& data, const Observer& observer,
               const TextSink& sink) {
    const Results& results = data.results();
    const StepIndex begin = std::max(plan.steps.first, results.layers.first_step);
    const StepIndex end =
        std::min(plan.steps.last + 1, results.layers.first_step + results.layers.steps);
    auto next_block = [&, next = begin]() mutable {
        observer.on_share_done(static_cast<double>(next - begin) /
                               static_cast<double>(std::max<StepIndex>(end - begin, 1)));
        const StepIndex first =
            std::exchange(next, std::min(next + most_rows_of(results.layers.layers.size()), end));
        return first < end ? data.browser.distances({first, next - 1}) : DistanceGrid();
    };
    switch (plan.plot) {
        case Plot::loss:
            write_loss_csv(results, plan.steps, sink);
            break;
        case Plot::growth:
            write_growth_csv(data.sessions, plan.steps, sink);
            break;
        case Plot::layers:
            if (const auto layers = layers_in_rows(data.map, plan.rows);
                data.map.view == LayerView::floors) {
                // Optimizer state is judged too, though the heat map has no rows for it.
                const auto is_wanted = [&](std::size_t layer) {
                    return plan.rows == StepRange() || std::ranges::binary_search(layers, layer);
                };
                write_floors_csv(results, plan.steps, is_wanted, sink);
            } else {
                write_layers_csv(next_block, layers, results.emulated(), sink);
            }
            break;
        case Plot::tensor:
            write_tensor_csv(data.inspection, results.emulated(), sink);
            break;
        case Plot::summary:
            write_summary_csv(results, sink);
            break;
    }
}

void draw_offscreen(const ExportPlan& plan, const Observer& observer) {
    std::vector<std::string> command = plan.to_arguments();
    command.insert(command.begin(), {window_program(), "--export"});
    const Workspace scratch(plan.output);
    const auto log = scratch.folder() / "log";
    // No display is needed, and the desktop's theme and scale must not leak into a figure.
    ChildProcess painter(
        command,
        {{"QT_QPA_PLATFORM", "offscreen"}, {"QT_QPA_PLATFORMTHEME", ""}, {"QT_SCALE_FACTOR", "1"}},
        log);
    while (!painter.poll()) {
        if (observer.should_stop()) {
            throw Stopped();
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    if (const auto exit = painter.wait(); !exit.succeeded()) {
        std::string reason;
        std::ifstream output(log);
        for (std::string line; std::getline(output, line);) {
            reason = line;
        }
        throw Error(exit.status == 2 && !reason.empty()
                        ? reason
                        : "Cannot draw " + plan.output.string() + ": twinrun-gui " +
                              exit.describe() + ". " + reason);
    }
}

}  // namespace

ExportData::ExportData(const ExportPlan& plan)
    : browser(plan.session, plan.plot == Plot::summary ? SessionBrowser::Ranking::amplifiers
                                                       : SessionBrowser::Ranking::none),
      sessions{{plan.session.stem(), shareable(browser)}},
      map(results(), plan.map) {
    require_plot(results(), plan.plot);
    for (const auto& other : plan.others) {
        sessions.push_back({other.stem(), shareable(SessionBrowser(other))});
        require_growth(*sessions.back().results, other);
    }
    const auto reaches_the_range = [&](const NamedResults& session) {
        return plan.steps.first < session.results->end_step();
    };
    if (plan.steps.first > 0 && std::ranges::none_of(sessions, reaches_the_range)) {
        throw Error("This session ends before step " + std::to_string(plan.steps.first) + ".");
    }
    if (plan.series && !has_series(results().growth, *plan.series)) {
        throw Error("This session compares no " + name_of(*plan.series) + ".");
    }
    if (plan.map.view && map.rows.empty()) {
        throw Error("This session has no layers for the view '" + name_of(map.view) + "'.");
    }
    if (plan.rows.first > 0 && plan.rows.first >= std::ssize(map.rows)) {
        throw Error("The heat map has " + counted(std::ssize(map.rows), "row") +
                    ", counted from 0.");
    }
    if (!plan.logged.empty() &&
        std::ranges::count(results().runs.front().losses, plan.logged, &ScalarSeries::name) == 0) {
        throw Error("Run A has no loss or series '" + plan.logged + "'.");
    }
    for (const LayerKey& curve : plan.curves) {
        if (curve_of(results(), curve).empty()) {
            throw Error("This session has no " + name_of(curve.role) + " of '" + curve.name.text() +
                        "'.");
        }
    }
    if (plan.plot == Plot::tensor) {
        inspection = inspect(plan, browser);
    }
}

void run_export(const ExportPlan& plan, const Observer& observer) {
    const ExportFormat format = export_format_of(plan.output);
    const bool is_report = format == ExportFormat::html || format == ExportFormat::md;
    const bool is_tensor_file = format == ExportFormat::safetensors;
    if (!is_report && !is_tensor_file && format != ExportFormat::csv) {
        draw_offscreen(plan, observer);
        return;
    }
    if (const Plot only = is_report ? Plot::summary : Plot::tensor;
        format != ExportFormat::csv && plan.plot != only) {
        throw Error("Only --plot " + name_of(only) + " can be written as ." + name_of(format) +
                    ".");
    }
    const ExportData data(plan);
    OutputFile output(plan.output);
    if (is_report) {
        output.write(format == ExportFormat::md
                         ? to_markdown(data.results())
                         : to_html({data.sessions, plan.series, plan.curves, data.map, plan.steps,
                                    plan.logged, plan.rows}));
    } else if (is_tensor_file) {
        write_safetensors(data.inspection, data.results().emulated(),
                          [&](std::string_view bytes) { output.write(bytes); });
    } else {
        write_csv(plan, data, observer, [&](std::string_view text) {
            if (observer.should_stop()) {
                throw Stopped();
            }
            output.write(text);
        });
    }
    output.publish();
}

void export_reproducer(const std::filesystem::path& session, const std::filesystem::path& folder) {
    const SessionBrowser browser(session);
    const Results results = for_passing_on(*browser.results());
    const Explanation explanation = results.trials.explanation.value_or(Explanation{
        results.first_difference() == nullptr ? "It has no origin." : "Run again with --explain."});
    if (explanation.replays.empty()) {
        throw Error(session.string() + " has no replayed op to reproduce. " + explanation.why_not);
    }
    if (!explanation.has_inputs) {
        throw Error(session.string() + " holds no tensors; run again without --tensors none.");
    }
    const auto files = make_reproducer(results, explanation, browser.replayed_inputs());
    std::error_code error;
    if (create_directories(folder, error); error || !is_empty(folder, error)) {
        throw cannot("write the reproducer into", folder,
                     (error ? error.message() : "it is not empty"));
    }
    for (const auto& [name, bytes] : files) {
        OutputFile output(folder / name);
        output.write(bytes);
        output.publish();
    }
}

}  // namespace twinrun
