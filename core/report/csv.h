#pragma once

// The data behind each plot, with numbers that read back exactly. Every row has the emulation mark,
// since a comment line would break CSV readers, and no text from a file can start a formula.

#include <functional>

#include "core/report/wording/tensors.h"
#include "core/view/plots.h"

namespace twinrun {

/// Takes the text line by line: a sheet can be larger than memory.
using TextSink = std::function<void(std::string_view)>;

void write_loss_csv(const Results& results, StepRange steps, const TextSink& sink);

/// With several sessions, a last column names each row's.
void write_growth_csv(const std::vector<NamedResults>& sessions, StepRange steps,
                      const TextSink& sink);

/// A row for each step and each of those layers. `next` hands out the steps block by block, and
/// then an empty one.
void write_layers_csv(const std::function<DistanceGrid()>& next,
                      std::span<const std::size_t> layers, bool emulated, const TextSink& sink);

/// A row for each step and wanted layer that was judged against a floor.
void write_floors_csv(const Results& results, StepRange steps,
                      const std::function<bool(std::size_t layer)>& is_wanted,
                      const TextSink& sink);

/// A row for each element, of tensors that are alike or of the only one.
void write_tensor_csv(const Inspection& inspection, bool emulated, const TextSink& sink);

/// The verdict, then the set-ups side by side.
void write_summary_csv(const Results& results, const TextSink& sink);

}  // namespace twinrun
