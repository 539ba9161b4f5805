#include "core/trials/run_group.h"

#include <algorithm>
#include <chrono>

#include "core/base/collect.h"
#include "core/base/input_file.h"
#include "core/pipeline/pipeline.h"
#include "core/plan/run_setup.h"
#include "core/private_files/shared_places.h"
#include "core/process/launch_note.h"
#include "core/process/programs.h"
#include "core/store/kept_files.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

using Clock = std::chrono::steady_clock;

/// Ends a reading of the runs that has left out some of their ranks.
struct LateRanks : std::exception {};

bool keeps_few_equal_tensors(const WhatToRecord& record) {
    return record.tensors.policy == TensorPolicy::automatic && !record.levels.detail;
}

std::int64_t nanoseconds_now() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// These keep the usual experiment trackers from reporting a trial to their servers. Without an
/// address, MLflow writes to a local file.
Environment trackers_off() {
    return {{"WANDB_MODE", "disabled"},    {"COMET_START_ONLINE", "0"},
            {"NEPTUNE_MODE", "offline"},   {"SWANLAB_MODE", "offline"},
            {"CLEARML_OFFLINE_MODE", "1"}, {"MLFLOW_TRACKING_URI", ""}};
}

/// Another of the run's processes may remove a file meanwhile, and a socket cannot be copied.
void copy_layer(const fs::path& layer, const fs::path& target) {
    std::error_code error;
    fs::create_directories(target);
    for (fs::recursive_directory_iterator entry(layer, error), end; entry != end;
         entry.increment(error)) {
        const fs::path copy = target / entry->path().lexically_relative(layer);
        if (entry->is_symlink(error)) {
            fs::copy_symlink(*entry, copy, error);
        } else if (entry->is_directory(error)) {
            fs::create_directory(copy, error);
        } else if (entry->is_regular_file(error)) {
            fs::copy_file(*entry, copy, fs::copy_options::update_existing, error);
            if (error && error != std::errc::no_such_file_or_directory) {
                throw cannot("write", copy, error.message());
            }
            fs::last_write_time(copy, entry->last_write_time(error), error);
        }
    }
}

void require_something_recorded(const Results& results) {
    if (std::ranges::any_of(results.runs, [](const RunOverview& run) {
            return run.steps > 0 || run.end.ending == Ending::completed;
        })) {
        return;
    }
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        if (const RunEnd& end = results.runs[run].end; end.ending == Ending::failed) {
            throw Error("Run " + run_label(run) + " failed in its first step. " + end.in_full());
        }
    }
    throw Stopped();
}

}  // namespace

RunGroup::RunGroup(const Baseline& baseline, Variation variation, Plan plan)
    : baseline_(&baseline), variation_(std::move(variation)), plan_(std::move(plan)) {
    plan_.observer.should_stop = [this, asked = plan_.observer.should_stop] {
        serve_copy_requests();
        return asked() || std::ranges::any_of(runs_, &LiveRun::has_failed);
    };
    const RecordRequest& request = baseline.request;
    if (plan_.runs != Runs::all || request.runs.size() == 1) {
        start(plan_.runs == Runs::b ? 1 : 0);
        wait_for_start();
    } else if (request.takes_turns) {
        start_in_turn();
    } else {
        start(0);
        start(1);
        wait_for_start();
    }
}

Results RunGroup::record(const fs::path& session) const {
    const auto require_all_ranks = [this] {
        if (std::ranges::any_of(runs_,
                                [](const auto& run) { return !run->late_ranks().empty(); })) {
            throw LateRanks();
        }
    };
    PipelineOptions options{.stop_after = variation_.record.stop_after,
                            .keeps_few_equal_tensors = keeps_few_equal_tensors(variation_.record)};
    if (!variation_.last_step) {
        options.compare_outputs = std::bind_front(&RunGroup::compare_what_they_made, this);
    }
    // A shared disk should not be listed many times a second.
    Clock::time_point next_look;
    const auto on_progress = [&](const Results& so_far) {
        if (Clock::now() >= next_look) {
            require_all_ranks();
            next_look = Clock::now() + std::chrono::seconds(2);
        }
        plan_.observer.on_progress(so_far);
    };
    while (true) {
        try {
            Results results = run_pipeline(sources(), session, on_progress, options);
            require_all_ranks();
            require_something_recorded(results);
            return results;
        } catch (const LateRanks&) {
            rewind();
        }
    }
}

void RunGroup::rewind() const {
    std::ranges::for_each(runs_, &LiveRun::rewind);
}

std::vector<OutputComparison> RunGroup::compare_what_they_made(const Results& compared) const {
    OutputPair outputs{.launch_folder = RunSetup(compared.runs.front().info).launch_folder,
                       .b_saw_what_a_wrote = files_before_b() != nullptr};
    for (const std::size_t run : {0, 1}) {
        outputs.runs[run] = outputs_of(run, compared.runs[run].end);
    }
    return compare_outputs(std::move(outputs), compared, {});
}

std::size_t RunGroup::run_of(std::size_t started) const {
    return plan_.runs == Runs::b ? 1 : started;
}

RunOutputs RunGroup::outputs_of(std::size_t started, const RunEnd& end) const {
    constexpr std::uintmax_t most_printed = std::uintmax_t{256} << 20;
    const fs::path log = runs_[started]->log();
    std::error_code ignored;
    const bool is_cut = fs::file_size(log, ignored) > most_printed;
    return {.printed = is_cut ? end.output : read_log_bytes(log),
            .is_cut = is_cut,
            .root = files_[started] ? written_in(layer_of(run_of(started)), {}) : "",
            .process = runs_[started]->process_id()};
}

fs::path RunGroup::tapes_of(std::size_t started) const {
    return absolute(plan_.folder / (run_label(run_of(started)) + ".inputs"));
}

fs::path RunGroup::copy_requests() const {
    return absolute(plan_.folder / "checkpoint.requests");
}

void RunGroup::serve_copy_requests() const {
    if (!baseline_->request.resumes) {
        return;
    }
    std::error_code ignored;
    const std::vector<fs::path> requests(fs::directory_iterator(copy_requests(), ignored), {});
    if (!requests.empty()) {
        copy_layer(layer_of(0), resume_files());
    }
    for (const fs::path& request : requests) {
        fs::remove(request, ignored);
    }
}

bool RunGroup::has_whole_run_a() const {
    return plan_.runs == Runs::all && !variation_.last_step;
}

fs::path RunGroup::resume_files() const {
    return absolute((has_whole_run_a() ? plan_.folder : baseline_->workspace.folder()) /
                    "checkpoint");
}

std::shared_ptr<const PrivateFiles> RunGroup::files_before_b() const {
    const RecordRequest& request = baseline_->request;
    if (!request.b_sees_what_a_wrote || !request.takes_turns) {
        return nullptr;
    }
    // A run A that is ended early has not written all that run B started from.
    return has_whole_run_a() ? files_.front() : baseline_->files_before_b;
}

void RunGroup::start(std::size_t run, std::array<std::int64_t, 2> twins_turn) {
    ProbeSettings settings = settings_for(run);
    settings.twins_turn = twins_turn;
    const WhatToRecord& record = variation_.record;
    const bool steadies = std::ranges::any_of(variation_.edits, steadies_an_input);
    if (record.tapes_inputs || steadies) {
        settings.inputs = {tapes_of(runs_.size()), variation_.pins,
                           record.follows_identities || steadies, record.follows_variables};
        // The tapes hold entropy, and the contents of small files.
        fs::create_directory(settings.inputs.tapes);
        fs::permissions(settings.inputs.tapes, fs::perms::owner_all);
    }
    if (baseline_->request.resumes && run == 0 && has_whole_run_a()) {
        settings.copy_requests = copy_requests();
        fs::create_directory(copy_requests());
    }
    files_.push_back(files_for(run));
    runs_.push_back(std::make_unique<LiveRun>(
        request_for(run), settings, run, files_.back().get(),
        RunObserver{std::bind_front(plan_.observer.on_output, run), plan_.observer.should_stop}));
    sources_.push_back(runs_.back().get());
}

/// Runs A to its end and rewinds it. Then starts B, unless A has failed or was stopped.
void RunGroup::start_in_turn() {
    const std::int64_t began = nanoseconds_now();
    start(0);
    const Results alone = run_pipeline(sources(), {}, plan_.observer.on_progress);
    runs_.front()->rewind();
    if (alone.interrupted() || plan_.observer.should_stop()) {
        return;
    }
    if (baseline_->request.resumes && !exists(resume_files())) {
        throw Error(
            "Run A did not train on after saving a checkpoint, so there is nothing to resume. Let "
            "it save one before its last step, with torch.save or safetensors. If it went on from "
            "an old checkpoint of yours, point it at an empty folder.");
    }
    // Unless run B is meant to load run A's files, the probe says if it does, as through a cache.
    start(1, baseline_->request.b_sees_what_a_wrote ? std::array<std::int64_t, 2>{}
                                                    : std::array{began, nanoseconds_now()});
    try {
        wait_for_start();
    } catch (const Stopped&) {
        sources_.pop_back();
    }
}

/// A run that refused to start explains more than the other, which was stopped because of it.
void RunGroup::wait_for_start() {
    bool stopped = false;
    for (const auto& run : runs_) {
        try {
            run->info();
        } catch (const Stopped&) {
            stopped = true;
        }
    }
    if (stopped) {
        throw Stopped();
    }
}

RunRequest RunGroup::request_for(std::size_t run) const {
    RunRequest request = baseline_->request.runs[run];
    for (const auto& [name, value] : variation_.variables) {
        request.set_variable(name, value);
    }
    if (plan_.writes > Writes::kept) {
        request.awaits_all_nodes = true;  // Not every reader of a trial can start over.
        for (const auto& [name, value] : trackers_off()) {
            request.set_variable(name, value);
        }
    }
    return request;
}

ProbeSettings RunGroup::settings_for(std::size_t run) const {
    const RecordRequest& request = baseline_->request;
    const WhatToRecord& record = variation_.record;
    std::int64_t steps = request.steps;
    if (const auto last = variation_.last_step; last && (steps == 0 || *last < steps)) {
        steps = *last + 1;
    }
    const auto& seed = variation_.schedule_seed;
    return {.journal = journal_in(plan_.folder, run),
            .kernels = request.runs[run].kernels.with(variation_.kernels),
            .schedule_seed = seed ? *seed + runs_.size() : baseline_->schedule_seeds[run],
            .tensors = record.tensors,
            .steps = steps,
            .replay = record.replay,
            .only_times = record.only_times,
            .sketched_steps = record.sketched_steps,
            .control_seed = variation_.control_seed,
            .levels = record.levels,
            .kept_op = record.kept_ops[run],
            .seed_shift = variation_.has_other_seed ? 1U : 0U,
            .edits = collect(variation_.edits, line_for_probe),
            .trial = label_of(variation_),
            .is_to_resume = request.resumes && run == 1,
            .revision = run == 0 && baseline_->revision ? baseline_->revision->commit() : "",
            .widens = variation_.widens,
            .graft = variation_.graft};
}

fs::path RunGroup::layer_of(std::size_t run) const {
    return plan_.writes == Writes::kept ? kept_layer_in(plan_.folder, run)
                                        : plan_.folder / (run_label(run) + ".dropped");
}

std::shared_ptr<const PrivateFiles> RunGroup::files_for(std::size_t run) const {
    const RunRequest& request = baseline_->request.runs[run];
    if (plan_.writes == Writes::real || !request.is_users_own) {  // Experiments write nothing.
        return nullptr;
    }
    const Caches caches = plan_.writes == Writes::dropped ? Caches::kept_private : Caches::shared;
    const PrivateFiles* const of_revision =
        baseline_->revision ? &baseline_->revision->files() : nullptr;
    return std::make_shared<PrivateFiles>(PrivateFiles::Plan{
        .layer = layer_of(run),
        .workspace = baseline_->workspace.folder(),
        .library = private_files_library(),
        .places = places_for(request.command, fs::current_path() / request.folder, caches),
        .twin = run == 1 ? files_before_b().get() : of_revision,
        .twins_layer = run == 1 && baseline_->request.resumes ? resume_files() : ""});
}

bool is_cut_short(const Results& results, const RecordRequest& request) {
    return results.interrupted() || results.runs.size() < request.runs.size();
}

}  // namespace twinrun
