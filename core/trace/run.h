#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/scope.h"
#include "core/trace/resume_points.h"

namespace twinrun {

/// One of the two runs that are compared.
enum class Side : std::uint8_t { a, b };
constexpr auto names_of(Side /*tag*/) {
    return enum_names("A", "B");
}

constexpr Side side_of(std::size_t run) {
    return run == 0 ? Side::a : Side::b;
}

constexpr Side other_than(Side side) {
    return side == Side::a ? Side::b : Side::a;
}

inline std::string run_label(std::size_t run) {
    return name_of(side_of(run));
}

/// One fact about how a run was set up, as it is shown and compared. Code that acts on one takes it
/// from `RunSetup`.
struct Setting {
    TWINRUN_RECORD(Setting);
    TWINRUN_FIELD(std::string, name);
    TWINRUN_FIELD(std::string, value);
    /// It can change an op's result for the same inputs.
    TWINRUN_FIELD(bool, picks_kernels) = false;
};

TWINRUN_ENUM(RunKind, recording,
             log,        ///< Series of numbers, and no ops or layers.
             checkpoint  ///< One step that has nothing but tensors.
);

struct RunInfo {
    TWINRUN_RECORD(RunInfo);
    TWINRUN_FIELD(std::vector<std::string>, command);
    TWINRUN_FIELD(std::vector<Setting>, settings, .storage = Storage::by_hand);
    /// Drawn anew for each run, so it is not one of the settings.
    TWINRUN_FIELD(std::uint64_t, schedule_seed) = 0;
    TWINRUN_FIELD(std::int64_t, planned_steps) = 0;  ///< 0 if unknown.
    /// The ranks in this recording; none unless it is distributed.
    TWINRUN_FIELD(std::vector<Rank>, ranks);
    TWINRUN_FIELD(std::int32_t, world_size, .storage = Storage::by_hand) = 1;
    /// How many journals the launcher waits for.
    TWINRUN_FIELD(std::int32_t, ranks_on_node, .storage = Storage::by_hand) = 1;
    TWINRUN_FIELD(RunKind, kind) = RunKind::recording;
    /// It was started right after the other run, by one launcher and with the same command.
    TWINRUN_FIELD(bool, follows_its_twin) = false;
    /// Its ops include each taking of a tensor's values out of PyTorch.
    TWINRUN_FIELD(bool, has_read_outs) = false;
};

TWINRUN_ENUM(Ending, completed, stopped, failed);

struct RunEnd {
    TWINRUN_RECORD(RunEnd);
    TWINRUN_FIELD(Ending, ending) = Ending::completed;
    /// Why it failed or, if it completed, what its recording leaves out.
    TWINRUN_FIELD(std::string, message);
    TWINRUN_FIELD(std::string, output);  ///< The last lines that it printed.
    /// Of those, the ones that say why it failed, such as its traceback.
    TWINRUN_FIELD(std::string, last_words);

    static constexpr std::ptrdiff_t lines_kept = 500;
    static constexpr std::string_view before_last_words = " Its last output:\n";

    /// The message and the last words as one text, for an error.
    [[nodiscard]] std::string in_full() const {
        return last_words.empty() ? message : message + std::string(before_last_words) + last_words;
    }
};

/// A run read step by step, whether it is still going, in a journal or in a session.
class RunSource : Immovable {
public:
    virtual ~RunSource() = default;

    virtual RunInfo info() = 0;

    /// Waits for the step if need be. Empty once the run is over.
    virtual std::optional<Step> next() = 0;

    /// Call this once `next` has come back empty.
    virtual RunEnd end() = 0;

    /// Empty unless the whole run is available.
    virtual ResumePoints resume_points() { return {}; }
};

}  // namespace twinrun
