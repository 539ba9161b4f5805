#pragma once

#include <optional>
#include <vector>

#include "core/trace/symbol.h"

namespace c10 {
class OperatorHandle;
}

namespace twinrun::probe {

/// What an op reads and writes: its schema, corrected where the schema misleads.
struct OpSignature {
    struct Argument {
        bool is_read = true;
        bool is_written = false;
    };

    explicit OpSignature(const c10::OperatorHandle& op);

    /// Takes a list of tensors.
    static OpSignature of_batch();

    /// Takes a list of inputs and a list of those that it writes to, and returns a list.
    static OpSignature of_compiled_graph();

    /// Takes a list of tensors, any of which it may read or write, and a text for all else. It
    /// returns an empty list.
    static OpSignature of_triton_kernel(std::string_view kernel);

    /// Takes a list of tensors. `way` is the name without its prefix.
    static OpSignature of_read_out(std::string_view way);

    Symbol name;
    std::vector<Argument> arguments;
    std::vector<bool> result_is_new;  ///< False for a result that is one of the written arguments.
    /// False for views and allocations, whose results may be memory that nothing has written yet.
    bool computes = true;
    bool allocates = false;
    bool draws_random_numbers = false;
    bool is_arrival = false;  ///< Its inputs have just come from outside, and are its outputs too.
    bool gathers = false;     ///< `cat` or `stack`, which may be making a batch.
    bool is_collective = false;
    /// It computes each element of its results from the same element of its inputs, and draws none.
    bool is_elementwise = false;
    bool rectifies = false;  ///< The signs of its result decide which gradients pass.
    /// An aten op, which can be trusted to write only the arguments that its schema says.
    bool is_builtin = false;
    bool is_triton_kernel = false;
    bool is_read_out = false;
    /// The op may take uninitialized memory in order to fill it, which does not count as a read.
    bool may_fill_inputs = false;
    bool pins_memory = false;
    /// For a copy: the number of its argument `non_blocking`.
    std::optional<std::size_t> non_blocking;

private:
    explicit OpSignature(std::string_view op) : name(op) {}
};

}  // namespace twinrun::probe
