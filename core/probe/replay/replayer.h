#pragma once

#include <ATen/core/stack.h>
#include <c10/util/FunctionRef.h>

#include "core/plan/probe_settings.h"
#include "core/probe/tap/op_signature.h"

namespace c10 {
struct FunctionSchema;
}

namespace twinrun::probe {

/// If these arguments hash to the call that the settings want replayed, and no process of the run
/// has met it before, runs it many times over and writes the replay journal. The arguments stay as
/// they are.
void replay_if_wanted(const ProbeSettings& settings, const c10::FunctionSchema& schema,
                      const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                      c10::function_ref<void(torch::jit::Stack&)> run);

}  // namespace twinrun::probe
