#pragma once

#include "core/session/hdf5_group.h"
#include "core/session/trace_tables.h"
#include "core/trace/overview.h"

namespace twinrun {

RunOverview read_run_overview(const hdf5::Group& run);

/// Reads one run's steps, and checks each against its digest.
class StepReader {
public:
    explicit StepReader(hdf5::Group run);

    [[nodiscard]] std::size_t size() const { return tables_.steps.size(); }
    [[nodiscard]] bool has_ops(std::size_t row) const {
        return row < size() && tables_.steps.read(row, 1).front().ops.count > 0;
    }

    /// With the stored tensors of those layer records that are wanted.
    [[nodiscard]] Step read(std::size_t row,
                            const std::function<bool(std::size_t record)>& wants_tensor) const;

private:
    [[nodiscard]] Symbol name(layout::NameId id) const;
    [[nodiscard]] Operand operand_of(const layout::OperandRow& row) const;
    [[nodiscard]] std::vector<OpRecord> read_ops(const layout::StepRow& step) const;
    [[nodiscard]] std::vector<LayerRecord> records_of(
        const std::vector<layout::LayerRow>& rows) const;

    hdf5::Group group_;
    TraceTables tables_;
    std::vector<Symbol> names_;
};

}  // namespace twinrun
