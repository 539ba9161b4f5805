#include "core/trace/resume_points.h"

namespace twinrun {
namespace {

Hash starting_weights_of(const Step& step) {
    Hash sum = Hash::absent;
    for (const FoundState& state : step.found_state) {
        sum = state.key.role == Role::parameter ? sum + state.operand.hash : sum;
    }
    return sum;
}

/// Empty unless the step also loads weights into a model.
std::vector<Hash> checkpoints_loaded_in(const Step& step) {
    std::vector<Hash> files;
    if (std::ranges::count(step.events, EventKind::load_weights, &Event::kind) > 0) {
        for (const Event& event : step.events) {
            if (event.kind == EventKind::load) {
                files.push_back(event.result);
            }
        }
    }
    return files;
}

}  // namespace

void ResumePoints::add(const Step& step) {
    if (step.is_tail) {
        return;
    }
    for (const Event& event : step.events) {
        if (event.kind == EventKind::save) {
            saved_files.push_back({step.index, event.result});
        }
    }
    const auto index = std::min(static_cast<std::size_t>(step.index), starting_weights.size());
    starting_weights.resize(index + 1);
    if (const Hash found = starting_weights_of(step); found != Hash::absent) {
        starting_weights[index] = found;
    }
    if (step.final_weights != Hash::absent) {
        starting_weights.push_back(step.final_weights);  // The next step may not record them.
    }
}

void ResumePoints::add_rank(const ResumePoints& other) {
    starting_weights.resize(std::max(starting_weights.size(), other.starting_weights.size()));
    std::ranges::transform(other.starting_weights, starting_weights, starting_weights.begin(),
                           std::plus());
    saved_files.insert(saved_files.end(), other.saved_files.begin(), other.saved_files.end());
}

std::optional<StepIndex> ResumePoints::find(const Step& first) const {
    const Hash weights = starting_weights_of(first);
    const auto same = std::ranges::find(starting_weights, weights);
    // A match with step 0 proves nothing: a load that finds none of its keys keeps those weights.
    if (weights != Hash::absent && same != starting_weights.end() &&
        same != starting_weights.begin()) {
        return same - starting_weights.begin();
    }
    const std::vector<Hash> loaded = checkpoints_loaded_in(first);
    const auto file = std::ranges::find_first_of(saved_files, loaded, {}, &SavedFile::hash);
    return file == saved_files.end() ? std::nullopt : std::optional(file->step);
}

bool may_resume(const Step& first, const Step& of_twin) {
    return starting_weights_of(first) != starting_weights_of(of_twin) ||
           (!checkpoints_loaded_in(first).empty() && checkpoints_loaded_in(of_twin).empty());
}

}  // namespace twinrun
