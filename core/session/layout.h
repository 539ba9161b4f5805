#pragma once

// What the session format adds to the records' own fields. docs/file-format.md describes the
// format.

#include <map>
#include <string>
#include <unordered_map>

#include "core/session/table.h"

namespace twinrun::layout {

constexpr const char* format_name = "twinrun session";
constexpr std::uint32_t format_version = 3;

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

/// The columns of `trace/steps` that come before those of the step.
struct StepIndexRow {
    TWINRUN_RECORD(StepIndexRow);
    TWINRUN_FIELD(hdf5::Slice, operands);
    TWINRUN_FIELD(hdf5::Slice, rare_fields);
    TWINRUN_FIELD(std::uint64_t, digest) = 0;  ///< Covers the step and its tensors' digests.
};

/// The column of `trace/rare_fields` that comes before the op's rare fields.
struct RareFieldsOwner {
    TWINRUN_RECORD(RareFieldsOwner);
    TWINRUN_FIELD(std::uint32_t, op) = 0;  ///< Counted within the step.
};

/// The tables in a run's `trace` group: `steps`, `operands`, `rare_fields`, `sketch_sums`, and one
/// for each field of a step, at any depth, that is a list.
class TraceTables {
public:
    /// Creates the tables if `missing` is null, and otherwise opens them.
    TraceTables(const hdf5::Group& run, MissingFields* missing);

    hdf5::Table& operator[](std::string_view name) { return tables_.at(name); }
    const hdf5::Table& operator[](std::string_view name) const { return tables_.at(name); }

    void flush();
    void flush_large_ones();

private:
    template <hdf5::Columns Which, class T, class... Extra>
    void add(const hdf5::Group& run, const char* name, MissingFields* missing);
    void add_lists_of(const auto& record, const hdf5::Group& run, MissingFields* missing);

    std::map<std::string_view, hdf5::Table> tables_;
};

/// A row of `comparison/steps`.
struct PairRow {
    TWINRUN_RECORD(PairRow);
    TWINRUN_FIELD(StepIndex, step_a) = 0;
    TWINRUN_FIELD(StepIndex, step_b) = 0;
    TWINRUN_FIELD(hdf5::Slice, ops);
    TWINRUN_FIELD(std::uint64_t, digest) = 0;
};

}  // namespace twinrun::layout
