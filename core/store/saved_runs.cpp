#include "core/store/saved_runs.h"

#include "core/base/collect.h"
#include "core/report/json.h"
#include "core/session/session_writer.h"
#include "core/store/workspace.h"

namespace twinrun {

Outcome run_stored(std::span<const std::unique_ptr<RunSource>> runs,
                   const std::filesystem::path& output, const Observer& observer,
                   const std::function<void(Results&, const std::filesystem::path&)>& extend,
                   std::optional<std::int64_t> stop_after, const CompareOutputs& compare_outputs) {
    const auto workspace = output.empty() ? nullptr : std::make_unique<Workspace>(output);
    const auto sources = collect(runs, &std::unique_ptr<RunSource>::get);
    Outcome outcome{run_pipeline(sources, workspace ? workspace->draft() : "",
                                 [&](const Results& now) {
                                     stopping_when_asked(observer)(now);
                                     observer.on_progress(now);
                                 },
                                 {stop_after, compare_outputs})};
    if (extend) {
        extend(outcome.results, workspace ? workspace->draft() : "");
    }
    outcome.session = workspace ? workspace->publish(outcome.results.interrupted()) : "";
    return outcome;
}

Outcome save_compared(Results results, const std::filesystem::path& output,
                      const std::function<void(SessionWriter&)>& add_contents) {
    if (output.empty()) {
        return {std::move(results)};
    }
    Workspace workspace(output);
    SessionWriter session(workspace.draft(), 2);
    add_contents(session);
    session.finish(results.runs, {comparison_to_json(results), results.growth});
    const bool is_interrupted = results.interrupted();
    return {std::move(results), workspace.publish(is_interrupted)};
}

}  // namespace twinrun
