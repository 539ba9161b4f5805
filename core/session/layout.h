#pragma once

// The names and rows of the session format. docs/file-format.md describes it for other readers.

#include <string>
#include <unordered_map>

#include "core/session/hdf5_types.h"
#include "core/trace/overview.h"

namespace twinrun::layout {

using hdf5::Flag;

inline Flag flag(bool value) {
    return value ? Flag::yes : Flag::no;
}

constexpr const char* format_name = "twinrun session";
constexpr std::uint32_t format_version = 1;

/// A row of the run's `names`.
enum class NameId : std::uint32_t {};

std::string run_name(std::size_t run);

/// A layer's name as one component of an HDF5 path.
std::string escaped(const std::string& name);

/// Hands out the paths of one step's stored tensors, in the order of its layers.
class TensorPaths {
public:
    explicit TensorPaths(StepIndex step) : step_(step) {}

    std::string next(const LayerKey& key);

private:
    StepIndex step_;
    std::unordered_map<LayerKey, int> seen_;
};

/// Rows of another table.
struct Slice {
    std::uint64_t first;
    std::uint64_t count;

    void fields(const auto& field) {
        field("first", first);
        field("count", count);
    }
};

struct StepRow {
    StepIndex step;
    Flag is_tail;
    Slice ops;
    Slice operands;
    Slice rare_fields;
    Slice layers;
    Slice found_state;
    Slice notes;
    Hash python_generator;
    Hash numpy_generator;
    std::uint64_t digest;

    void fields(const auto& field) {
        field("step", step);
        field("is_tail", is_tail);
        field("ops", ops);
        field("operands", operands);
        field("rare_fields", rare_fields);
        field("layers", layers);
        field("found_state", found_state);
        field("notes", notes);
        field("python_generator", python_generator);
        field("numpy_generator", numpy_generator);
        field("digest", digest);
    }
};

struct OpRow {
    NameId name;
    NameId module;
    NameId source;
    NameId caller;
    Phase phase;
    KernelMode kernel;
    Delegation delegation;
    Flag on_side_thread;
    Rank rank;
    Hash scalars;
    std::uint32_t inputs;
    std::uint32_t outputs;

    void fields(const auto& field) {
        field("name", name);
        field("module", module);
        field("source", source);
        field("caller", caller);
        field("phase", phase);
        field("kernel", kernel);
        field("delegation", delegation);
        field("on_side_thread", on_side_thread);
        field("rank", rank);
        field("scalars", scalars);
        field("inputs", inputs);
        field("outputs", outputs);
    }
};

/// What few ops have, kept apart so that the others' rows stay short.
struct RareFieldsRow {
    std::uint32_t op;  ///< Counted within the step.
    Hash generator;
    GeneratorId generator_id;
    Hash unordered;
    std::int64_t contested_cells;
    Slice contested_indices;
    Hash signs;
    NameId switchable_part;

    void fields(const auto& field) {
        field("op", op);
        field("generator", generator);
        field("generator_id", generator_id);
        field("unordered", unordered);
        field("contested_cells", contested_cells);
        field("contested_indices", contested_indices);
        field("signs", signs);
        field("switchable_part", switchable_part);
    }
};

struct OperandRow {
    Hash hash;
    NameId layout;
    BufferId buffer;
    Flag buffer_is_new;
    Flag fills_buffer;

    void fields(const auto& field) {
        field("hash", hash);
        field("layout", layout);
        field("buffer", buffer);
        field("buffer_is_new", buffer_is_new);
        field("fills_buffer", fills_buffer);
    }
};

struct LayerRow {
    NameId name;
    Role role;
    std::uint32_t ops_before;
    OperandRow operand;
    DType dtype;
    double loss;
    double norm;
    std::int64_t nan_count;
    std::int64_t infinity_count;
    Sketch sketch;
    std::uint64_t tensor_digest;  ///< 0 unless the tensor is stored.

    void fields(const auto& field) {
        field("name", name);
        field("role", role);
        field("ops_before", ops_before);
        field("operand", operand);
        field("dtype", dtype);
        field("loss", loss);
        field("norm", norm);
        field("nan_count", nan_count);
        field("infinity_count", infinity_count);
        field("sketch", sketch);
        field("tensor_digest", tensor_digest);
    }
};

/// Of the step and of its tensors' digests.
std::uint64_t stored_digest(const Step& step, const std::vector<LayerRow>& layers);

struct StateRow {
    NameId name;
    Role role;
    std::uint32_t ops_before;
    OperandRow operand;

    void fields(const auto& field) {
        field("name", name);
        field("role", role);
        field("ops_before", ops_before);
        field("operand", operand);
    }
};

struct PrecisionRow : Precision {
    void fields(const auto& field) {
        field("dtype", dtype);
        field("rounding", rounding);
        field("count", count);
    }
};

struct PairRow {
    StepIndex step_a;
    StepIndex step_b;
    Slice ops;
    std::uint64_t digest;

    void fields(const auto& field) {
        field("step_a", step_a);
        field("step_b", step_b);
        field("ops", ops);
        field("digest", digest);
    }
};

struct MarkRow : MarkedOp {
    void fields(const auto& field) {
        field("mark", mark);
        field("suspect", suspect);
    }
};

}  // namespace twinrun::layout
