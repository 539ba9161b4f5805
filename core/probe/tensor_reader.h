#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <memory>
#include <unordered_map>

#include "core/probe/buffer_table.h"
#include "kernels/fingerprint_queue.h"

namespace twinrun::probe {

struct Reading {
    Operand operand;
    std::unique_ptr<Summary> summary;  ///< If it was asked for.
    /// Where its memory was allocated, if no op has filled that since.
    std::unique_ptr<Placement> unwritten_since;
    bool was_filled_unseen = false;  ///< Its memory was allocated, and then written by no op.
};

/// For a GPU tensor, hash and summary are filled in by the next TensorReader::finish_step.
using FutureReading = std::shared_ptr<const Reading>;

/// Fingerprints tensors of any kind. Not thread-safe.
///
/// Most inputs were just hashed as outputs, so a large CPU tensor's hash is kept until an op writes
/// to its memory or the step ends; never for memory that NumPy or another process can reach.
class TensorReader {
public:
    enum class Queueing : std::uint8_t {
        gpu_only,
        everything  ///< Sends CPU tensors down the GPU's path, to test it.
    };
    enum class Use : std::uint8_t {
        input,
        layer,    ///< With its summary.
        output,   ///< An op has just written it.
        arrival,  ///< It has just been filled from outside.
        promise   ///< A collective is going to write it. Only its buffer is read.
    };

    explicit TensorReader(Queueing queueing = Queueing::gpu_only) : queueing_(queueing) {}

    FutureReading read(const at::Tensor& tensor, Use use);

    void add_allocation(const at::Tensor& tensor, const Placement& placement);

    /// The first GPU that a tensor was on, or else the CPU.
    [[nodiscard]] c10::Device device() const { return device_; }

    /// The only place where the probe waits for a GPU.
    void finish_step();

private:
    struct Queued {
        std::shared_ptr<Reading> reading;
        std::uint64_t form;
    };
    struct Stream {
        explicit Stream(const kernels::Executor& executor) : queue(executor) {}

        kernels::FingerprintQueue queue;
        std::vector<Queued> waiting;
    };

    FutureReading read_sparse(const at::Tensor& tensor, Use use);

    /// `structure` is whatever else belongs in the hash.
    FutureReading read_strided(const at::Tensor& tensor, Use use, std::uint64_t structure);
    Symbol layout_of(const at::Tensor& tensor, std::uint64_t form);

    Queueing queueing_;
    c10::Device device_ = c10::kCPU;
    BufferTable buffers_;
    std::map<std::pair<int, void*>, Stream> streams_;
    std::unordered_map<std::uint64_t, Symbol> layouts_;
};

/// Of a contiguous CPU tensor.
std::uint64_t checksum_of_memory(const at::Tensor& tensor);

/// The same for any order of the elements. 0 for a tensor that is not plain CPU memory.
std::uint64_t unordered_hash(const at::Tensor& tensor);

/// Copies a readable tensor, on its device and without waiting for it.
at::Tensor snapshot(const at::Tensor& tensor);

std::shared_ptr<const Tensor> to_stored(const at::Tensor& snapshot);

}  // namespace twinrun::probe
