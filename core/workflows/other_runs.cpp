#include "core/workflows/other_runs.h"

#include "core/session/session_reader.h"
#include "core/session/session_writer.h"
#include "core/store/pipeline.h"
#include "core/workflows/side_run.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

bool has_diverged(const Results& results) {
    return results.report && results.report->verdict == Verdict::diverged;
}

Results against_run_a(const fs::path& session, RunSource& other, const fs::path& output,
                      const Observer& observer) {
    const auto a = SessionReader(session).open_run(0);
    const std::array sources{a.get(), &other};
    return run_pipeline(sources, output, [&](const Results& /*so_far*/) {
        if (observer.should_stop()) {
            throw Stopped();
        }
    });
}

OtherGrowth curve_of(OtherKind kind, std::string label, Results results) {
    return {kind, std::move(label), has_diverged(results), std::move(results.growth)};
}

void add_copy(const RecordRequest& request, std::int64_t number, const Workspace& workspace,
              Results& results, const Observer& observer) {
    const std::string label = "copy " + std::to_string(number + 1);
    observer.on_stage("Running " + label + " of " + std::to_string(request.copies));
    const bool may_replace_b = !has_diverged(results);
    SideRun copy(request.runs.front(),
                 {.kernels = request.runs.front().kernels,
                  .schedule_seed = results.runs.front().info.schedule_seed + number,
                  .tensors = may_replace_b ? request.tensors : TensorSettings{TensorPolicy::none},
                  .steps = request.steps},
                 workspace, observer);
    const fs::path candidate = may_replace_b ? copy.journal().parent_path() / "candidate" : "";
    Results pair = against_run_a(workspace.whole(), copy.steps(), candidate, observer);
    copy.finish();
    if (may_replace_b && has_diverged(pair)) {
        workspace.settle(candidate);
        pair.others = std::move(results.others);
        std::swap(pair, results);
    }
    results.others.push_back(curve_of(OtherKind::repeat, label, std::move(pair)));
}

void add_reference(const RecordRequest& request, const Workspace& workspace, Results& results,
                   const Observer& observer) {
    if (!request.reference.empty()) {
        observer.on_stage("Comparing with the reference");
        const SessionReader reference(request.reference);
        const auto other = reference.open_run(0);
        results.others.push_back(
            curve_of(OtherKind::reference,
                     request.reference.filename().string() +
                         (reference.runs().front().emulated ? " (emulated)" : ""),
                     against_run_a(workspace.whole(), *other, {}, observer)));
    } else if (request.other_seed) {
        observer.on_stage("Running with another seed, for scale");
        SideRun other(*request.other_seed,
                      {.kernels = request.other_seed->kernels,
                       .schedule_seed = fresh_schedule_seed(),
                       .tensors = {TensorPolicy::none}},
                      workspace, observer);
        Results pair = against_run_a(workspace.whole(), other.steps(), {}, observer);
        other.finish();
        results.others.push_back(curve_of(OtherKind::reference, "another seed", std::move(pair)));
    }
}

}  // namespace

void check_reference(const RecordRequest& request) {
    const fs::path& reference = request.reference;
    if (reference.empty()) {
        return;
    }
    if (std::error_code missing; equivalent(reference, request.output, missing)) {
        throw Error("The output would replace " + reference.string() + "; choose another name.");
    }
    if (SessionReader(reference).runs().front().info.kind != RunKind::recording) {
        throw Error(reference.string() + " holds no recording, and so cannot be the reference.");
    }
}

std::string run_others(const RecordRequest& request, const Workspace& workspace, Results& results,
                       const Observer& observer) {
    std::string trouble;
    try {
        for (std::int64_t number = 2; number < request.copies; ++number) {
            add_copy(request, number, workspace, results, observer);
        }
        add_reference(request, workspace, results, observer);
    } catch (const Stopped&) {
        trouble = "Stopped before all of the further runs were made.";
    } catch (const Error& error) {
        trouble = std::string("Not all of the further runs were made. ") + error.what();
    }
    if (!results.others.empty()) {
        workspace.amend(workspace.whole(), [&](const fs::path& session) {
            add_other_runs(session, {.curves = results.others});
        });
    }
    return trouble;
}

}  // namespace twinrun
