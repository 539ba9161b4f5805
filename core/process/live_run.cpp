#include "core/process/live_run.h"

#include <algorithm>
#include <thread>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/process/growing_journal.h"
#include "core/process/launch_note.h"
#include "core/process/traceback.h"
#include "core/secrets/secrets.h"
#include "core/trace/journal_names.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

fs::path log_beside(fs::path journal) {
    return journal.replace_extension(".log");
}

Environment environment_of(const RunRequest& request, const ProbeSettings& settings,
                           const PrivateFiles* files) {
    Environment environment = settings.save();
    environment.insert(request.environment.begin(), request.environment.end());
    if (files != nullptr) {
        files->add_variables(environment);
    }
    return environment;
}

std::unique_ptr<Supervisor> supervisor_for(const PrivateFiles* files) {
    return files != nullptr && why_no_supervisor().empty() ? std::make_unique<Supervisor>(*files)
                                                           : nullptr;
}

std::unique_ptr<Guard> prepare(const RunRequest& request, const fs::path& journal) {
    if (!request.is_users_own) {
        return nullptr;
    }
    learn_secrets_of(request.command);
    write_launch_note(journal, request);
    return std::make_unique<Guard>(journal);
}

}  // namespace

LiveRun::LiveRun(RunRequest request, const ProbeSettings& settings, std::size_t run,
                 const PrivateFiles* files, RunObserver observer)
    : request_(std::move(request)),
      base_(settings.journal),
      run_(run),
      observer_(std::move(observer)),
      guard_(prepare(request_, base_)),
      has_private_files_(files != nullptr),
      supervisor_(supervisor_for(files)),
      process_(request_.command, environment_of(request_, settings, files), log_beside(base_),
               request_.folder, SIGKILL, supervisor_.get()),
      output_(log_beside(base_)),
      most_steps_(settings.steps),
      level_(settings.levels.level) {}

LiveRun::~LiveRun() {
    // A process that is left behind would write to private files that are about to be taken away.
    if (const auto exit = process_.poll(); !exit || !exit->succeeded() || has_private_files_) {
        end_descendants();
    }
}

RunInfo LiveRun::info() {
    if (!steps_) {
        wait_for_journals();
        rewind();
    }
    return with_launch_note(steps_->info(), base_);
}

void LiveRun::wait_for_journals() {
    const Nodes nodes = request_.awaits_all_nodes ? Nodes::all : Nodes::one;
    for (bool over = false; !over && !has_all_ranks(journals_, nodes); wait_a_moment()) {
        over = poll();
        journals_ = find_journals(base_).ranks;
    }
    std::erase_if(journals_, std::not_fn(has_started));
    // Only now is it known that no process trains.
    if (const Journals all = find_journals(base_); journals_.empty()) {
        const auto first = std::ranges::find_if(all.spares, has_started);
        if (first == all.spares.end() || all.has_unrecorded_training) {
            throw_never_started();
        }
        journals_ = {*first};
    }
}

void LiveRun::throw_never_started() {
    if (stopped_) {
        throw Stopped();
    }
    const ChildProcess::Exit exit = process_.wait();
    output_.read(true);
    // One line and status 2 is how our own trainer refuses its input.
    if (!request_.is_users_own && exit.status == 2 && output_.last_lines().size() == 1) {
        throw Error(output_.last_lines().front());
    }
    std::string reason = " did not start. ";
    if (request_.is_users_own && find_journals(base_).has_unrecorded_training) {
        reason =
            " trained only in a forked process, which cannot be recorded; start it with spawn or "
            "torchrun. ";
    } else if (request_.is_users_own && exit.succeeded()) {
        reason = std::string(" recorded nothing: it ran no PyTorch ") +
                 (level_ == Level::ops ? "op" : "module or optimizer") +
                 ", or never loaded the probe, as under Python's -I, -E or -S, with PYTHONPATH "
                 "replaced, or in a Python before 3.10. ";
    } else if (request_.is_users_own) {
        reason = " failed before it recorded anything. ";
    }
    throw Error("Run " + run_label(run_) + reason + failure().in_full());
}

fs::path LiveRun::log() const {
    return log_beside(base_);
}

std::vector<fs::path> LiveRun::late_ranks() const {
    const RunInfo known = steps_ ? steps_->info() : RunInfo();
    if (known.ranks.empty() || std::ssize(known.ranks) >= known.world_size) {
        return {};
    }
    std::vector<fs::path> late = find_journals(base_).ranks;
    std::erase_if(late, [this](const fs::path& journal) {
        return std::ranges::count(journals_, journal) > 0 || !has_started(journal);
    });
    return late;
}

void LiveRun::rewind() {
    std::ranges::copy(late_ranks(), std::back_inserter(journals_));
    steps_ =
        join_ranks(collect(journals_, [this](const auto& journal) -> std::unique_ptr<RunSource> {
            return std::make_unique<GrowingJournal>(journal, [this] { return poll(); });
        }));
}

std::optional<Step> LiveRun::next() {
    auto step = steps_->next();
    if (step) {
        has_made_its_steps_ = step->is_cut_short;
    }
    return step;
}

RunEnd LiveRun::end() {
    while (!poll()) {
        wait_a_moment();
    }
    RunEnd end = judge_end();
    end.output = join(output_.last_lines(), "\n");
    return end;
}

RunEnd LiveRun::judge_end() {
    RunEnd end = steps_->end();
    if (stopped_) {
        return {end.ending == Ending::completed ? Ending::completed : Ending::stopped};
    }
    if (!process_.wait().succeeded() && (!has_made_its_steps_ || end.ending != Ending::completed)) {
        return failure();
    }
    const Journals all = find_journals(base_);
    const auto unread = std::ssize(all.ranks) + std::ssize(all.spares) - std::ssize(journals_);
    if (end.ending == Ending::failed && request_.is_users_own) {
        end = failure(end.message + " A process was killed, or left through os._exit. ");
    } else if (end.ending == Ending::completed && unread > 0) {
        end.message = "PyTorch also ran in " + std::to_string(unread) +
                      " more of its processes, which went uncompared.";
    }
    return end;
}

ResumePoints LiveRun::resume_points() {
    return process_.poll() ? steps_->resume_points() : ResumePoints();
}

bool LiveRun::has_failed() {
    const auto exit = process_.poll();
    return exit && !exit->succeeded() && !stopped_ && most_steps_ == 0;
}

bool LiveRun::poll() {
    // The process is checked last, since the reason to stop may be that it has just crashed.
    if (observer_.should_stop() && !process_.poll()) {
        stopped_ = true;
        process_.stop();
        end_descendants();
    }
    for (const int signal : warnings_.take_new()) {
        if (request_.is_users_own) {
            process_.send(signal);
        }
    }
    const bool over = process_.poll().has_value();
    // If our own trainer refuses to start, its message becomes the error and is not shown twice.
    if (steps_ || request_.is_users_own) {
        output_.read(over, observer_.on_output);
    }
    return over;
}

void LiveRun::wait_a_moment() {
    if (!process_.poll()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

void LiveRun::end_descendants() const {
    // Killing the process group is not enough: torchrun's workers leave it.
    kill_processes_with(ProbeSettings::journal_variable, base_);
}

RunEnd LiveRun::failure(const std::string& opening) {
    return {.ending = Ending::failed,
            .message = opening + "It " + process_.wait().describe() + ".",
            .last_words = join(last_words(output_.last_lines()), "\n")};
}

}  // namespace twinrun
