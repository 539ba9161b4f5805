#pragma once

// What is recorded of one turn of a training loop.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/trace/event.h"
#include "core/trace/layout.h"

namespace twinrun {

using StepIndex = std::int64_t;

/// Includes both ends. The default range holds all steps.
struct StepRange {
    StepIndex first = 0;
    StepIndex last = StepIndex{1} << 52;

    [[nodiscard]] bool contains(StepIndex step) const { return first <= step && step <= last; }

    bool operator==(const StepRange&) const = default;
};

/// A piece of memory that tensors live in, so that a difference can be followed through views and
/// in-place ops. An id names one buffer throughout a step and may be reused in a later step.
enum class BufferId : std::uint32_t {
    host = 0,  ///< Plain numbers that left PyTorch, as from `item()`.
};

/// How much a step records. Each level has all that the one before it has.
TWINRUN_ENUM(Level,
             state,   // Losses, batches, read-outs, events, and all state taken together.
             layers,  // Each layer's, gradient's and weight's own fingerprint.
             ops);

TWINRUN_ENUM(Phase, setup, forward, backward, optimizer);

TWINRUN_ENUM(KernelMode, stock, atomic, shuffled, deterministic, portable);

/// What became of a call for which twinrun has no kernel in the mode that was asked for.
TWINRUN_ENUM(Delegation, none, pytorch_deterministic, pytorch_has_none, not_portable);

/// The kernel that really ran.
struct KernelChoice {
    TWINRUN_RECORD(KernelChoice);
    TWINRUN_FIELD(KernelMode, mode, .column = "kernel") = KernelMode::stock;
    TWINRUN_FIELD(Delegation, delegation) = Delegation::none;
};

constexpr bool races_on_purpose(KernelMode mode) {
    return mode == KernelMode::atomic || mode == KernelMode::shuffled;
}

constexpr bool is_deterministic(const KernelChoice& kernel) {
    return kernel.mode == KernelMode::deterministic || kernel.mode == KernelMode::portable ||
           kernel.delegation == Delegation::pytorch_deterministic;
}

TWINRUN_ENUM(Role, loss, output, output_gradient, parameter, gradient, buffer, optimizer_state);

constexpr bool is_state(Role role) {
    return role == Role::parameter || role == Role::buffer || role == Role::optimizer_state;
}

/// The phase that makes such a tensor.
constexpr Phase phase_of(Role role) {
    if (role == Role::gradient || role == Role::output_gradient) {
        return Phase::backward;
    }
    return role == Role::parameter || role == Role::optimizer_state ? Phase::optimizer
                                                                    : Phase::forward;
}

enum class DType : std::uint8_t {
    other,
    float16,
    bfloat16,
    float32,
    float64,
    boolean,
    int8,
    uint8,
    int16,
    int32,
    int64
};
constexpr auto names_of(DType /*tag*/) {
    return enum_names("other", "float16", "bfloat16", "float32", "float64", "bool", "int8", "uint8",
                      "int16", "int32", "int64");
}

/// In bytes; 0 for `other`, which is hashed but never stored.
std::size_t size_of(DType dtype);

/// A tensor as an op or a layer saw it.
struct Operand {
    TWINRUN_RECORD(Operand);
    TWINRUN_FIELD(Hash, hash) = Hash::absent;
    TWINRUN_FIELD(Layout, layout);
    TWINRUN_FIELD(BufferId, buffer) = BufferId::host;
    TWINRUN_FIELD(bool, buffer_is_new) = false;  ///< The buffer was first seen in this step.
    TWINRUN_FIELD(bool, fills_buffer) = false;
};

using Sketch = std::array<double, 32>;

/// The norm and the sketch cover only a tensor's finite elements.
struct Summary {
    TWINRUN_RECORD(Summary);
    TWINRUN_FIELD(double, norm) = 0;
    TWINRUN_FIELD(std::int64_t, nan_count) = 0;
    TWINRUN_FIELD(std::int64_t, infinity_count) = 0;
    TWINRUN_FIELD(Sketch, sketch) {};
};

/// The worst kind of number that a tensor holds.
TWINRUN_ENUM(Finiteness, finite, infinity, nan);

/// A way by which an op passes values to other processes, or gets theirs.
struct Channel {
    TWINRUN_RECORD(Channel);
    /// A hash of the process group's name and, for a message, of its tag.
    TWINRUN_FIELD(Hash, group) = Hash::absent;
    /// A message's two ends, as ranks within the group. A collective has neither, and a message
    /// that is accepted from any rank has no `from`.
    TWINRUN_FIELD(Rank, from) = no_rank;
    TWINRUN_FIELD(Rank, to) = no_rank;
    TWINRUN_FIELD(bool, gives) = true;
    TWINRUN_FIELD(bool, takes) = true;
};

struct OpRecord {
    TWINRUN_RECORD(OpRecord);
    TWINRUN_FIELD(Symbol, name);
    TWINRUN_FIELD(Site, site, .storage = Storage::flat);
    TWINRUN_FIELD(Phase, phase) = Phase::setup;
    TWINRUN_FIELD(KernelChoice, kernel, .storage = Storage::flat);
    TWINRUN_FIELD(Hash, scalars) = Hash::absent;  ///< Covers the arguments that are not tensors.
    /// The state of the random generator that the op draws from, before the draw.
    TWINRUN_FIELD(Hash, generator, .storage = Storage::rare) = Hash::absent;
    TWINRUN_FIELD(std::vector<Operand>, inputs);
    /// Results, then arguments that the op wrote to.
    TWINRUN_FIELD(std::vector<Operand>, outputs);
    /// For an op that overwrites cells, how many of them several values are aimed at.
    TWINRUN_FIELD(std::int64_t, contested_cells, .storage = Storage::rare) = 0;
    /// Those cells' row-major indices in the first output, in steps whose tensors are stored.
    TWINRUN_FIELD(std::vector<std::int64_t>, contested_indices, .storage = Storage::rare);
    TWINRUN_FIELD(GeneratorId, generator_id, .storage = Storage::rare) {};
    /// A hash of the inputs that no op made, which ignores the order of their elements.
    TWINRUN_FIELD(Hash, unordered, .storage = Storage::rare) = Hash::absent;
    TWINRUN_FIELD(Rank, rank) = no_rank;
    /// It ran neither on the training thread nor on autograd's. Such ops come first in their step,
    /// sorted by `task_of`.
    TWINRUN_FIELD(bool, on_side_thread) = false;
    /// For a ReLU, a hash of which results are above zero.
    TWINRUN_FIELD(Hash, signs, .storage = Storage::rare) = Hash::absent;
    /// The first op inside this one that has a deterministic kernel, and did not use it.
    TWINRUN_FIELD(Symbol, switchable_part, .storage = Storage::rare);
    /// On a CPU: this op, or the first one inside it, if it would race on a GPU and was not
    /// emulated.
    TWINRUN_FIELD(Symbol, would_race, .storage = Storage::rare);
    /// An input was not read again in full: its hash was kept from an earlier op.
    TWINRUN_FIELD(bool, has_kept_hash) = false;
    /// Only where the plan asks for them: one for each output or, of a read-out, for each input.
    TWINRUN_FIELD(std::vector<Summary>, sketches, .storage = Storage::rare);
    /// For each input, and then each output. Empty if all are finite.
    TWINRUN_FIELD(std::vector<Finiteness>, finiteness, .storage = Storage::rare);
    /// One for each time that the op, or an op inside it, communicates.
    TWINRUN_FIELD(std::vector<Channel>, channels, .storage = Storage::rare);
};

/// Whether the probe left the op's tensors unread, as it does for an optimizer in a brief step.
bool was_skipped(const OpRecord& op);

/// A digest of the op's name, arguments and inputs.
std::uint64_t call_of(const OpRecord& op);

/// A digest of the op's call, phase, rank and generator, and of the shapes of its results.
std::uint64_t task_of(const OpRecord& op);

/// A digest of the op's name, module and phase, which are the same in every step and every run.
std::uint64_t place_digest(const OpRecord& op);

/// Names of things that the probe records as ops, though they never reach PyTorch's dispatcher.
namespace pseudo_ops {
/// Memory is about to be read that no op has filled. Its site is that of the allocation.
constexpr std::string_view unwritten = "aten::empty";
/// A DataLoader hands over these tensors.
constexpr std::string_view batch = "DataLoader";
/// One call of a graph that torch.compile made.
constexpr std::string_view compiled = "torch.compile";
/// The launch of a Triton kernel has this prefix before the kernel's name.
constexpr std::string_view triton_prefix = "triton::";
/// The program takes a tensor's values out of PyTorch. The prefix stands before the way.
constexpr std::string_view read_out_prefix = "read-out::";
constexpr std::string_view read_out_by_numpy = "read-out::numpy";
constexpr std::string_view read_out_by_saving = "read-out::save";
}  // namespace pseudo_ops

constexpr bool is_triton_kernel(std::string_view op) {
    return op.starts_with(pseudo_ops::triton_prefix);
}

constexpr bool is_read_out(std::string_view op) {
    return op.starts_with(pseudo_ops::read_out_prefix);
}

/// Whether the program takes the values of the op's inputs, as `print` and `item` do.
constexpr bool hands_out_inputs(std::string_view op) {
    return is_read_out(op) || op == "aten::_local_scalar_dense";
}

/// All of a tensor's values, in row-major order.
struct Tensor {
    TWINRUN_RECORD(Tensor);
    TWINRUN_FIELD(DType, dtype) = DType::float32;
    TWINRUN_FIELD(std::vector<std::int64_t>, shape);
    TWINRUN_FIELD(std::vector<std::byte>, bytes);
};

/// How many bytes such a tensor has. Empty if the type or the shape is impossible.
std::optional<std::size_t> byte_count(DType dtype, const std::vector<std::int64_t>& shape);

/// Names one series of tensors through the steps.
struct LayerKey {
    TWINRUN_RECORD(LayerKey);
    TWINRUN_FIELD(LayerName, name);
    TWINRUN_FIELD(Role, role) = Role::output;
};

struct LayerRecord {
    TWINRUN_RECORD(LayerRecord);
    TWINRUN_FIELD(LayerKey, key, .storage = Storage::flat);
    TWINRUN_FIELD(std::uint32_t, ops_before) = 0;  ///< How many of the step's ops came before it.
    TWINRUN_FIELD(Operand, operand);
    TWINRUN_FIELD(DType, dtype) = DType::float32;
    TWINRUN_FIELD(double, loss) = 0;  ///< The value, if the role is `loss`.
    TWINRUN_FIELD(Summary, summary, .storage = Storage::flat);
    /// Null unless stored in full.
    TWINRUN_FIELD(std::shared_ptr<const Tensor>, tensor, .column = "tensor_digest");
    /// If so, the summary has no norm and no sketch, and a count of 1 in it means "at least one".
    TWINRUN_FIELD(bool, lacks_sketch) = false;
};

/// A parameter, buffer or optimizer state as the step found it, before its model's first forward.
struct FoundState {
    TWINRUN_RECORD(FoundState);
    TWINRUN_FIELD(LayerKey, key, .storage = Storage::flat);
    TWINRUN_FIELD(std::uint32_t, ops_before) = 0;
    TWINRUN_FIELD(Operand, operand);
};

struct Step {
    TWINRUN_RECORD(Step);
    TWINRUN_FIELD(StepIndex, index, .column = "step") = 0;
    /// Holds the ops after the last step, and does not count as a step.
    TWINRUN_FIELD(bool, is_tail) = false;
    TWINRUN_FIELD(std::vector<OpRecord>, ops);
    /// The first loss is the one that is trained on.
    TWINRUN_FIELD(std::vector<LayerRecord>, layers);
    TWINRUN_FIELD(std::vector<FoundState>, found_state);
    /// These generators' states at the step's end, if the step drew from them. They help to explain
    /// a difference, and never count as one.
    TWINRUN_FIELD(Hash, python_generator) = Hash::absent;
    TWINRUN_FIELD(Hash, numpy_generator) = Hash::absent;
    TWINRUN_FIELD(std::vector<Symbol>, notes);  ///< Sentences on what the probe could not see.
    /// How long the step took. Only measured in runs that record nothing else.
    TWINRUN_FIELD(double, seconds) = 0;
    /// Files that the run loaded, and that the other run wrote just before it.
    TWINRUN_FIELD(std::vector<Symbol>, inherited_files);
    TWINRUN_FIELD(std::vector<Event>, events);  ///< In the order of the ops that they stand before.
    /// The lines around those of the user's that this step is the first to name.
    TWINRUN_FIELD(std::vector<SourceLine>, source_lines);
    TWINRUN_FIELD(Level, level) = Level::ops;
    /// The states of PyTorch's default generators at the step's end. They say where to look closer.
    TWINRUN_FIELD(Hash, torch_generators) = Hash::absent;
    /// At level `state`: the sum of the parameters' hashes at the step's end.
    TWINRUN_FIELD(Hash, final_weights) = Hash::absent;
    /// Below level `ops`, where no op can say so: the run may have used a `shuffled` kernel.
    TWINRUN_FIELD(bool, may_be_emulated) = false;
    /// For a tail: `--steps` ended the run here, so the program itself had not come to its end.
    TWINRUN_FIELD(bool, is_cut_short) = false;
};

bool is_emulated(const Step& step);

/// A model with more weights than this is large, and costs too much to record in full all the time.
constexpr std::int64_t most_weights_of_a_small_model = 1'000'000;

bool has_large_model(const Step& step);

/// Most steps of a long run are brief. They show which tensors differ, but not by how much.
bool is_brief(const Step& step);

/// Takes a Step or a const Step.
void for_each_operand(auto& step, const auto& visit) {
    for (auto& op : step.ops) {
        for (auto* operands : {&op.inputs, &op.outputs}) {
            for (auto& operand : *operands) {
                visit(operand);
            }
        }
    }
    for (auto& layer : step.layers) {
        visit(layer.operand);
    }
    for (auto& state : step.found_state) {
        visit(state.operand);
    }
}

}  // namespace twinrun

template <>
struct std::hash<twinrun::LayerKey> {
    std::size_t operator()(const twinrun::LayerKey& key) const noexcept {
        return key.name.symbol().digest() + static_cast<std::size_t>(key.role);
    }
};
