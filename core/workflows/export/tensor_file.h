#pragma once

#include "core/report/csv.h"

namespace twinrun {

/// Writes a safetensors file with the tensors "a" and "b", for each run that has stored its own.
void write_safetensors(const Inspection& inspection, bool emulated, const TextSink& sink);

}  // namespace twinrun
