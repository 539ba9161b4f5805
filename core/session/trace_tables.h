#pragma once

#include "core/session/hdf5_dataset.h"
#include "core/session/layout.h"

namespace twinrun {

/// The tables in a run's trace/ group.
struct TraceTables {
    /// `get(row, path)` creates or opens the table for rows of that type.
    static TraceTables from(const auto& get) {
        return {get(layout::StepRow{}, "trace/steps"),
                get(layout::OpRow{}, "trace/ops"),
                get(layout::OperandRow{}, "trace/operands"),
                get(layout::LayerRow{}, "trace/layers"),
                get(layout::StateRow{}, "trace/found_state"),
                get(std::int64_t{}, "trace/contested_indices"),
                get(layout::RareFieldsRow{}, "trace/rare_fields"),
                get(layout::NameId{}, "trace/notes")};
    }

    hdf5::Table<layout::StepRow> steps;
    hdf5::Table<layout::OpRow> ops;
    hdf5::Table<layout::OperandRow> operands;
    hdf5::Table<layout::LayerRow> layers;
    hdf5::Table<layout::StateRow> found_state;
    hdf5::Table<std::int64_t> contested_indices;
    hdf5::Table<layout::RareFieldsRow> rare_fields;
    hdf5::Table<layout::NameId> notes;
};

}  // namespace twinrun
