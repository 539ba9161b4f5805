#include "core/workflows/explain.h"

#include "core/base/text.h"
#include "core/trace/exchanges.h"
#include "core/trace/journal_names.h"
#include "core/trace/journal_reader.h"
#include "core/trials/trial.h"
#include "core/view/session_browser.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// A real race may strike sooner in a new run, which then never has the origin's inputs.
constexpr int most_attempts = 3;

bool is_one_set_up(const RunRequest& a, const RunRequest& b) {
    return a.kernels.text() == b.kernels.text() && a.environment == b.environment &&
           a.command == b.command;
}

class Explainer {
public:
    Explainer(const Baseline& baseline, Variation changes)
        : baseline_(&baseline), changes_(std::move(changes)) {}

    /// If it cannot explain everything, it throws an error that says why.
    void explain(const fs::path& session) {
        const RecordRequest& request = baseline_->request;
        const SessionBrowser browser(session);
        const Finding* const origin = browser.results()->first_difference();
        if (origin == nullptr) {
            throw Error("These runs have no origin to replay.");
        }
        const StepDetail detail = browser.step(origin->step);
        const auto place = detail.find_op(*origin);
        const auto [in_a, in_b] = place ? detail.ops[*place].records : IndexInEachRun();
        if (!in_a || !in_b) {
            throw Error("The origin is no kernel: it is no op that both runs execute.");
        }
        const std::array ops{&detail.runs[0].ops[*in_a], &detail.runs[1].ops[*in_b]};
        if (origin->op == pseudo_ops::compiled || is_triton_kernel(origin->op) ||
            is_collective(origin->op) || !ops[0]->channels.empty()) {
            throw Error("The origin cannot be run by itself.");
        }
        if (ops[0]->generator != Hash::absent || call_of(*ops[0]) != call_of(*ops[1])) {
            throw Error("The origin is no kernel: what goes into this op differs already.");
        }
        keeps_inputs_ = request.tensors.policy != TensorPolicy::none;
        const std::vector<RunRequest>& runs = request.runs;
        for (std::size_t run = 0; run < (is_one_set_up(runs.front(), runs.back()) ? 1U : 2U);
             ++run) {
            baseline_->observer.on_stage("Running up to the origin again, to replay it");
            int attempts = 1;
            while (!replay(run, *ops[run], *ops[1 - run], detail.runs[run].index)) {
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
    bool replay(std::size_t run, const OpRecord& op, const OpRecord& twin, StepIndex step) {
        Variation variation = changes_;
        variation.schedule_seed = fresh_schedule_seed();
        variation.record = {.replay = {op.name.text(), call_of(op)}};
        variation.last_step = step;
        const Trial again = run_trial(*baseline_, only_run(run), variation);
        again.finish();
        const fs::path path = replay_journal(again.journal(run));
        if (!exists(path)) {
            return false;
        }
        JournalReader journal(path);
        const ReplayStart start = journal.next_record<ReplayStart>().value_or(ReplayStart());
        Replays replays = tally_replays(op, twin, start, journal);
        replays.run = side_of(run);
        if (journal.end().ending != Ending::completed || replays.elements == 0) {
            throw Error("The op's results could not be read.");
        }
        explanation.replays.push_back(std::move(replays));
        if (run == 0) {
            explanation.call = start.call;
            explanation.has_inputs = keeps_inputs_;
            for (const ReplayTensor& input : start.inputs) {
                if (keeps_inputs_ && input.tensor) {
                    inputs.push_back(*input.tensor);
                }
            }
        }
        return true;
    }

    const Baseline* baseline_;
    Variation changes_;
    bool keeps_inputs_ = false;  ///< A session without tensors must hold none of the user's data.
};

}  // namespace

TrialResults explain(const Baseline& baseline, const fs::path& session, const Variation& changes) {
    Explainer explainer(baseline, changes);
    try {
        explainer.explain(session);
    } catch (const Stopped&) {
        explainer.explanation.why_not = "The replay was stopped.";
    } catch (const Error& error) {
        explainer.explanation.why_not = error.what();
    }
    return {.explanation = std::move(explainer.explanation),
            .replayed_inputs = std::move(explainer.inputs)};
}

fs::path explain_session(const fs::path& session, const fs::path& output,
                         const RecordRequest& request, const Observer& observer) {
    return extend_session(session, output, observer, [&](const Workspace& workspace) {
        return explain(Baseline(request, workspace, observer), workspace.finished_path());
    });
}

}  // namespace twinrun
