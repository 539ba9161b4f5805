#include "core/workflows/explain.h"

#include "core/base/text.h"
#include "core/report/json.h"
#include "core/session/session_writer.h"
#include "core/store/session_browser.h"
#include "core/trace/journal_names.h"
#include "core/trace/journal_reader.h"
#include "core/workflows/side_run.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// A real race may strike sooner in a new run, which then never has the origin's inputs.
constexpr int most_attempts = 3;

bool is_one_set_up(const RunRequest& a, const RunRequest& b) {
    return a.kernels.text() == b.kernels.text() && a.environment == b.environment;
}

class Explainer {
public:
    Explainer(const Workspace& workspace, const Observer& observer)
        : workspace_(&workspace), observer_(&observer) {}

    /// Throws why there is no explanation, or only a part of one.
    void explain(const fs::path& session, const RecordRequest& request) {
        const SessionBrowser browser(session);
        const Origin* const origin = browser.results()->first_difference();
        if (origin == nullptr) {
            throw Error("These runs have no origin to replay.");
        }
        const StepDetail detail = browser.step(origin->step);
        const auto place = detail.find_op(*origin);
        const auto [in_a, in_b] = place ? detail.ops[*place].records : TwinIndices();
        if (!in_a || !in_b) {
            throw Error("The origin is no kernel: it is no op that both runs execute.");
        }
        const std::array ops{&detail.runs[0].ops[*in_a], &detail.runs[1].ops[*in_b]};
        if (const std::string reason = why_not_replayable(*ops[0], *ops[1]); !reason.empty()) {
            throw Error(reason);
        }
        keeps_inputs_ = request.tensors.policy != TensorPolicy::none;
        const std::vector<RunRequest>& runs = request.runs;
        for (std::size_t run = 0; run < (is_one_set_up(runs.front(), runs.back()) ? 1U : 2U);
             ++run) {
            observer_->on_stage("Running up to the origin again, to replay it");
            int attempts = 1;
            while (!replay(run, runs[run], *ops[run], detail.runs[run].index)) {
                if (attempts++ == most_attempts) {
                    throw Error("The origin was not reached again: in " +
                                counted(most_attempts, "more run") +
                                ", its op never had the same inputs. Something before it does not "
                                "repeat either.");
                }
            }
        }
    }

    Explanation explanation;
    std::vector<Tensor> inputs;

private:
    bool replay(std::size_t run, const RunRequest& request, const OpRecord& op, StepIndex step) {
        SideRun again(request,
                      {.kernels = request.kernels,
                       .schedule_seed = fresh_schedule_seed(),
                       .tensors = {TensorPolicy::none},
                       .steps = step + 1,
                       .replay = {op.name.text(), call_of(op)}},
                      *workspace_, *observer_);
        again.finish();
        const fs::path path = replay_journal(again.journal());
        if (!exists(path)) {
            return false;
        }
        JournalReader journal(path);
        const RunOverview described{journal.info()};
        const Step first = journal.next().value_or(Step());
        Replays replays = tally_replays(op, first, journal);
        replays.run = run;
        if (journal.end().ending != Ending::completed || replays.elements == 0) {
            throw Error("The op's results could not be read.");
        }
        explanation.replays.push_back(std::move(replays));
        if (run == 0) {
            explanation.call = described.setting("call");
            explanation.has_inputs = keeps_inputs_;
            for (const LayerRecord& layer : first.layers) {
                if (keeps_inputs_ && layer.key.role == Role::parameter && layer.tensor) {
                    inputs.push_back(*layer.tensor);
                }
            }
        }
        return true;
    }

    const Workspace* workspace_;
    const Observer* observer_;
    bool keeps_inputs_ = false;  ///< A session without tensors is one without the user's data.
};

}  // namespace

Explanation explain(const fs::path& session, const Workspace& workspace,
                    const RecordRequest& request, const Observer& observer) {
    Explainer explainer(workspace, observer);
    try {
        explainer.explain(session, request);
    } catch (const Stopped&) {
        explainer.explanation.why_not = "The replay was stopped.";
    } catch (const Error& error) {
        explainer.explanation.why_not = error.what();
    }
    workspace.amend(session, [&](const fs::path& copy) {
        add_explanation(copy, to_json(explainer.explanation), explainer.inputs);
    });
    return explainer.explanation;
}

fs::path explain_session(const fs::path& session, const fs::path& output,
                         const RecordRequest& request, const Observer& observer) {
    Workspace workspace(output);
    explain(session, workspace, request, observer);
    if (observer.should_stop()) {
        throw Stopped();
    }
    return workspace.publish();
}

}  // namespace twinrun
