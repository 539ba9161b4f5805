#pragma once

// What is recorded of one turn of a training loop.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/enum_names.h"
#include "core/trace/symbol.h"

namespace twinrun {

using StepIndex = std::int64_t;

/// With both ends. By default, all steps.
struct StepRange {
    StepIndex first = 0;
    StepIndex last = StepIndex{1} << 52;

    [[nodiscard]] bool contains(StepIndex step) const { return first <= step && step <= last; }

    bool operator==(const StepRange&) const = default;
};

/// A process's number in a distributed run.
using Rank = std::int32_t;
constexpr Rank no_rank = -1;

/// Tells one process's random generators apart.
enum class GeneratorId : std::uint32_t {};

/// Covers a tensor's values, shape and dtype, and not its memory layout.
enum class Hash : std::uint64_t {
    absent = 0,
    unread = 1,  ///< A kind of tensor whose values the probe cannot read.
};

/// A piece of memory that tensors live in, so that a difference can be followed through views and
/// in-place ops. An id names one buffer throughout a step and may be reused in a later step.
enum class BufferId : std::uint32_t {
    host = 0,  ///< Plain numbers that left PyTorch, as from `item()`.
};

enum class Phase : std::uint8_t { setup, forward, backward, optimizer };
constexpr auto names_of(Phase /*tag*/) {
    return enum_names("setup", "forward", "backward", "optimizer");
}

enum class KernelMode : std::uint8_t { stock, atomic, shuffled, deterministic };
constexpr auto names_of(KernelMode /*tag*/) {
    return enum_names("stock", "atomic", "shuffled", "deterministic");
}

/// What `deterministic` came to for a call that twinrun has no kernel for.
enum class Delegation : std::uint8_t { none, pytorch_deterministic, pytorch_has_none };
constexpr auto names_of(Delegation /*tag*/) {
    return enum_names("none", "pytorch_deterministic", "pytorch_has_none");
}

/// The kernel that really ran.
struct KernelChoice {
    KernelMode mode = KernelMode::stock;
    Delegation delegation = Delegation::none;

    bool operator==(const KernelChoice&) const = default;
};

constexpr bool is_deterministic(const KernelChoice& kernel) {
    return kernel.mode == KernelMode::deterministic ||
           kernel.delegation == Delegation::pytorch_deterministic;
}

enum class Role : std::uint8_t {
    loss,
    output,
    output_gradient,
    parameter,
    gradient,
    buffer,
    optimizer_state
};
constexpr auto names_of(Role /*tag*/) {
    return enum_names("loss", "output", "output_gradient", "parameter", "gradient", "buffer",
                      "optimizer_state");
}

constexpr bool is_state(Role role) {
    return role == Role::parameter || role == Role::buffer || role == Role::optimizer_state;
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
    Hash hash = Hash::absent;
    Symbol layout;  ///< As in "float32[2,3] strides[3,1]".
    BufferId buffer = BufferId::host;
    bool buffer_is_new = false;  ///< First seen in this step.
    bool fills_buffer = false;

    bool operator==(const Operand&) const = default;
};

/// As in "[2,3]".
std::string_view shape_in(Symbol layout);

/// Where in the program something happened. A backward op has the site of its forward call.
struct Site {
    Symbol module;
    Symbol source;  ///< The innermost line outside PyTorch.
    Symbol caller;  ///< If that is a library's: the innermost line of the user's own.

    bool operator==(const Site&) const = default;
};

struct OpRecord {
    Symbol name;
    Site site;
    Phase phase = Phase::setup;
    KernelChoice kernel;
    Hash scalars = Hash::absent;    ///< All arguments that are no tensors.
    Hash generator = Hash::absent;  ///< Its state before the op, if the op draws from one.
    std::vector<Operand> inputs;
    std::vector<Operand> outputs;  ///< Results, then arguments that the op wrote to.
    /// If it overwrites: how many cells several values are aimed at.
    std::int64_t contested_cells = 0;
    /// In steps whose tensors are stored: those cells' row-major indices in the first output.
    std::vector<std::int64_t> contested_indices;
    GeneratorId generator_id{};
    /// Of the inputs that came from outside, whatever the order of their elements.
    Hash unordered = Hash::absent;
    Rank rank = no_rank;
    /// Not the thread that trains, nor autograd's. Such ops lead their step, sorted by `task_of`.
    bool on_side_thread = false;
    /// Of a ReLU: which of its results are above zero.
    Hash signs = Hash::absent;
    /// The first op inside this one that has a deterministic kernel, and did not use it.
    Symbol switchable_part;

    bool operator==(const OpRecord&) const = default;
};

/// A digest of the op's name, arguments and inputs.
std::uint64_t call_of(const OpRecord& op);

/// The same, and of its phase, rank, generator and the shapes of its results.
std::uint64_t task_of(const OpRecord& op);

/// What the probe records as ops, though the dispatcher sees none.
namespace pseudo_ops {
/// Memory is about to be read that no op has filled. Its site is that of the allocation.
constexpr std::string_view unwritten = "aten::empty";
/// A DataLoader hands over these tensors.
constexpr std::string_view batch = "DataLoader";
/// One call of a graph that torch.compile made.
constexpr std::string_view compiled = "torch.compile";
/// A launch of a Triton kernel is called this and the kernel's name.
constexpr std::string_view triton_prefix = "triton::";
}  // namespace pseudo_ops

constexpr bool is_triton_kernel(std::string_view op) {
    return op.starts_with(pseudo_ops::triton_prefix);
}

using Sketch = std::array<double, 32>;

/// Of the finite elements, apart from the counts.
struct Summary {
    double norm = 0;
    std::int64_t nan_count = 0;
    std::int64_t infinity_count = 0;
    Sketch sketch{};
};

/// All of a tensor's values, in row-major order.
struct Tensor {
    DType dtype = DType::float32;
    std::vector<std::int64_t> shape;
    std::vector<std::byte> bytes;

    bool operator==(const Tensor&) const = default;
};

/// How many bytes such a tensor has, unless it cannot exist.
std::optional<std::size_t> byte_count(DType dtype, const std::vector<std::int64_t>& shape);

/// Names one series of tensors through the steps.
struct LayerKey {
    Symbol name;  ///< A module's second call in a step is "name#2".
    Role role = Role::output;

    bool operator==(const LayerKey&) const = default;
};

struct LayerRecord {
    LayerKey key;
    std::uint32_t ops_before = 0;  ///< Its place among the step's ops.
    Operand operand;
    DType dtype = DType::float32;
    double loss = 0;  ///< The value, if the role is `loss`.
    Summary summary;
    std::shared_ptr<const Tensor> tensor;  ///< Null unless stored in full.
};

/// A parameter, buffer or optimizer state as the step found it, before its model's first forward.
struct FoundState {
    LayerKey key;
    std::uint32_t ops_before = 0;
    Operand operand;
};

struct Step {
    StepIndex index = 0;
    bool is_tail = false;  ///< Ops after the last step: compared, but not counted as one.
    std::vector<OpRecord> ops;
    std::vector<LayerRecord> layers;  ///< The first loss is the one that is trained on.
    std::vector<FoundState> found_state;
    /// Their states at the step's end, if it drew from them. Evidence, never a difference.
    Hash python_generator = Hash::absent;
    Hash numpy_generator = Hash::absent;
    std::vector<Symbol> notes;  ///< Sentences on what the probe could not see.
};

bool is_emulated(const Step& step);

/// Of the parameters as the step found them, whatever their names. A sum, so that ranks add up.
Hash starting_weights_of(const Step& step);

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
        return key.name.digest() + static_cast<std::size_t>(key.role);
    }
};
