#pragma once

// What the probe records when it runs one op many times over on the same inputs.

#include "core/trace/step.h"

namespace twinrun {

/// One argument of an op, or one item of an argument that is a list.
struct CallValue {
    enum class Kind : std::uint8_t { unsupported, none, flag, integer, real, text, device, tensor };

    TWINRUN_RECORD(CallValue);
    TWINRUN_FIELD(Kind, kind) = Kind::unsupported;
    /// The value of a flag or an integer, or a tensor's place among the replay's inputs.
    TWINRUN_FIELD(std::int64_t, integer) = 0;
    TWINRUN_FIELD(std::string, text);  ///< A string, a device's type, or a real number's digits.
    TWINRUN_FIELD(std::vector<std::int64_t>, shape);
    TWINRUN_FIELD(std::vector<std::int64_t>, strides);
    TWINRUN_FIELD(bool, on_gpu) = false;
};

struct CallArgument {
    TWINRUN_RECORD(CallArgument);
    TWINRUN_FIELD(std::string, name);
    TWINRUN_FIELD(bool, is_keyword) = false;
    TWINRUN_FIELD(bool, is_list) = false;
    TWINRUN_FIELD(std::vector<CallValue>, values);  ///< Exactly one, unless it is a list.
};

/// A call of an op, as much as is needed to make it again elsewhere.
struct Call {
    TWINRUN_RECORD(Call);
    TWINRUN_FIELD(std::string, op);
    TWINRUN_FIELD(std::string, overload);
    TWINRUN_FIELD(std::vector<CallArgument>, arguments);
};

/// An input or an output of the replayed op.
struct ReplayTensor {
    TWINRUN_RECORD(ReplayTensor);
    TWINRUN_FIELD(std::uint32_t, number) = 0;  ///< Its place among the inputs, or the outputs.
    TWINRUN_FIELD(Hash, hash) = Hash::absent;
    TWINRUN_FIELD(std::shared_ptr<const Tensor>, tensor);
};

/// Opens a replay's journal. One `ReplayResult` for each replay follows it.
struct ReplayStart {
    TWINRUN_RECORD(ReplayStart);
    TWINRUN_FIELD(Call, call);
    TWINRUN_FIELD(std::vector<ReplayTensor>, inputs);
    /// The op's outputs in float64. Empty if it has no such kernel.
    TWINRUN_FIELD(std::vector<ReplayTensor>, reference);
};

struct ReplayResult {
    TWINRUN_RECORD(ReplayResult);
    TWINRUN_FIELD(std::vector<ReplayTensor>, outputs);
};

}  // namespace twinrun
