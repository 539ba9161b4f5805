#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "core/probe/record/sites.h"
#include "kernels/fingerprint/fingerprint.h"

namespace twinrun::probe {

/// What the probe has found out about one tensor at one moment.
struct Reading {
    /// Takes the hash, and the summary if one was asked for.
    void fill_in(const kernels::Fingerprint& fingerprint, kernels::ElementType type);

    [[nodiscard]] bool is_unwritten() const { return unwritten_since && !was_filled_outside_ops; }
    [[nodiscard]] Summary summary_or_zeros() const { return summary ? *summary : Summary(); }

    Operand operand;
    std::uint64_t form = 0;  ///< A digest of the dtype and shape, which the hash includes.
    Finiteness finiteness = Finiteness::finite;
    std::unique_ptr<Summary> summary;
    std::uint64_t second_hash = 0;  ///< The hash that `ReadRequest::also` asked for.
    /// Where its memory was allocated, if no op has filled that since.
    std::unique_ptr<Placement> unwritten_since;
    bool was_filled_outside_ops = false;  ///< As by a kernel outside the dispatcher.
    bool has_kept_hash = false;           ///< Only a sample of its elements was read again.
    bool is_on_gpu = false;
    bool is_captured = false;  ///< It is part of a CUDA graph, and has a value for each replay.
};

/// For a GPU tensor, the hashes, the summary and `was_filled_outside_ops` are filled in by the next
/// TensorReader::finish_step.
using FutureReading = std::shared_ptr<const Reading>;

/// A copy on the host. That of a GPU tensor arrives with the readings.
using FutureTensor = std::shared_ptr<const at::Tensor>;

enum class Use : std::uint8_t {
    input,
    read_out,     ///< The program reads its values, so it is hashed again in full.
    found_state,  ///< A parameter, buffer or optimizer state at the start of a step.
    layer,        ///< A layer's tensor.
    state,        ///< Such state at a step's end. The verdict rests on it, so it is read in full.
    output,       ///< An op has just written it.
    arrival,      ///< It has just been filled from outside.
    promise,      ///< It is written after its op has returned. Only its buffer is read.
    mention       ///< An input whose hash comes from elsewhere. Only its buffer is read.
};

/// A second hash of the same tensor.
enum class Also : std::uint8_t {
    nothing,
    signs,            ///< Which of its elements are above zero.
    unordered,        ///< A hash that ignores the order of its elements.
    unordered_if_new  ///< `unordered`, but only if no op has used its buffer before.
};

struct ReadRequest {
    Use use = Use::input;
    Also also = Also::nothing;
    /// For an output: a digest of the op and its place, which is the same in every step.
    std::uint64_t producer = 0;
    bool is_sketched = false;  ///< It gets a summary too.
    bool is_skipped = false;   ///< Only its buffer is read.
    /// The GPU on which the op runs, if it is a library's op that may use host memory there.
    std::optional<c10::Device> borrower;

    [[nodiscard]] bool is_for_an_op() const {
        return use != Use::found_state && use != Use::layer && use != Use::state;
    }

    [[nodiscard]] bool follows_a_write() const {
        return use == Use::output || use == Use::arrival || use == Use::promise;
    }
};

/// A digest of dtype and shape.
std::uint64_t form_of(c10::ScalarType type, c10::IntArrayRef sizes);

}  // namespace twinrun::probe
