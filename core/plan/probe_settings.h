#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>

#include "core/plan/kernel_plan.h"

namespace twinrun {

using Environment = std::map<std::string, std::string>;

/// This process's environment variables.
Environment current_environment();

enum class TensorPolicy : std::uint8_t { automatic, all, none };
constexpr auto names_of(TensorPolicy /*tag*/) {
    return enum_names("auto", "all", "none");
}

/// Which layer tensors are stored in full.
struct TensorSettings {
    TensorPolicy policy = TensorPolicy::automatic;
    std::uint64_t budget = std::uint64_t{256} << 20;  ///< Bytes per run, for `automatic`.
    std::optional<StepIndex> only_step;  ///< If set, replaces the default steps 0, 1, 2, 4, 8, …
};

struct LevelSettings {
    Level level = Level::ops;
    /// Whatever the level, these steps get every op, and every layer tensor in full.
    std::optional<StepRange> detail;
    std::vector<StepRange> op_steps;  ///< These get every op.
};

/// Finds one call of an op again in another run of the same program.
struct OpAddress {
    StepIndex step = 0;
    std::uint64_t place = 0;  ///< As `place_digest` gives it.
    std::int64_t call = 0;    ///< The number of earlier calls with that step, place and rank.
    Rank rank = no_rank;
    /// Those of its tensors that are wanted. The inputs count from 0, and the outputs follow.
    std::vector<std::size_t> operands;
};

/// A call that the probe is to run many times over when it meets it.
struct ReplayTarget {
    static constexpr int replays = 20;

    std::string op;  ///< Empty for none.
    std::uint64_t call = 0;
};

/// What becomes of a Python program's inputs. python/twinrun/inputs/tape.py describes the tapes.
struct InputSettings {
    std::filesystem::path tapes;  ///< The folder for this run's. Empty to write none.
    /// For an input's key: the tapes of the earlier run whose values it gets.
    std::map<std::string, std::filesystem::path> pins;
    bool follows_identities = false;  ///< Also the order of sets, hashes, addresses, process ids.
    bool follows_variables = false;   ///< Also each value that a line of the user's assigns.
};

/// A trial's part in comparing two versions. python/twinrun/versions describes each.
TWINRUN_ENUM(GraftPart, record, observe, graft, prove);

struct GraftSettings {
    GraftPart part = GraftPart::record;
    std::filesystem::path folder;  ///< The parts pass their results on in it.
    StepIndex first_step = 0;      ///< Earlier steps are not followed.
};

/// What a launcher asks of the probe, so that the probed program needs no options for it. Each
/// setting has a name such as TWINRUN_STEPS. A run's settings are in one file beside its journal.
/// Where there is no such file, as under `twinrun exec`, they are environment variables.
struct ProbeSettings {
    static constexpr const char* journal_variable = "TWINRUN_JOURNAL";

    std::filesystem::path journal;  ///< Empty to switch kernels and record nothing.
    KernelPlan kernels;
    std::uint64_t schedule_seed = 0;
    TensorSettings tensors;
    std::int64_t steps = 0;  ///< The probe ends the run after this many steps. 0 is no limit.
    ReplayTarget replay;
    bool only_times = false;  ///< Nothing is recorded but how long each step takes.
    /// If the other run went first: when it began and ended, in nanoseconds of Unix time.
    std::array<std::int64_t, 2> twins_turn{};
    /// A file that the probe removes when it starts, to show that it has been loaded.
    std::filesystem::path receipt;
    /// If the run is to be judged up to rounding: the steps in which every op gets a sketch.
    std::optional<StepRange> sketched_steps;
    /// If not 0, this is a control run: the probe moves results by an ULP, as this seed decides.
    std::uint64_t control_seed = 0;
    LevelSettings levels;
    /// An op with inputs and outputs to be stored. So are later layers, within the budget.
    std::optional<OpAddress> kept_op;
    /// Every seed that the program sets is XORed with this.
    std::uint64_t seed_shift = 0;
    std::vector<std::string> edits;  ///< Edits that `twinrun fix` tries, without changing files.
    std::string trial;               ///< A label for what this trial changes. It is recorded.
    bool is_to_resume = false;       ///< It starts from the files of run A's first checkpoint.
    std::string revision;            ///< The git revision whose files it sees, if any.

    // Only the probe's Python part reads these.
    bool widens = false;  ///< It computes in float32 where the program asks for 16 bits.
    std::optional<GraftSettings> graft;
    InputSettings inputs;
    /// After its first checkpoint, a process makes a file in this folder and waits until the
    /// launcher has removed it.
    std::filesystem::path copy_requests;

    /// A missing schedule seed is drawn afresh.
    static ProbeSettings from(const Environment& environment);
    static ProbeSettings of_this_process();

    [[nodiscard]] Environment to_environment() const;

    /// Writes the file beside the journal. Returns the variable by which the probe finds it.
    [[nodiscard]] Environment save() const;
};

std::uint64_t fresh_schedule_seed();

}  // namespace twinrun
