#pragma once

#include <unordered_map>
#include <utility>

#include "core/probe/read/gpu_reader.h"

namespace twinrun::probe {

/// Fingerprints tensors of any kind, on any device. Not thread-safe.
///
/// Most inputs were just hashed as outputs, so a large tensor's hash is kept until an op writes to
/// its memory or the step ends, and that of the state even longer; never for memory that NumPy or
/// another process can reach. A GPU tensor is read at the next `gpus().launch()`, and the caller
/// keeps it alive until then.
class TensorReader {
public:
    FutureReading read(const at::Tensor& tensor, ReadRequest request);

    /// For a non-blocking copy between a GPU and pinned memory. The host tensor may be unfilled yet
    /// or overwritten already, so it gets the GPU tensor's hash.
    FutureReading read_as_copy_of(const at::Tensor& on_host, Use use, const FutureReading& on_gpu,
                                  c10::Device gpu);

    /// The values of a readable tensor as they are now.
    FutureTensor download(const at::Tensor& tensor);

    void add_allocation(const at::Tensor& tensor, const Placement& placement);

    /// The first device other than the CPU that a tensor was on, or else the CPU.
    [[nodiscard]] c10::Device device() const { return device_; }

    /// A note for the report. Empty unless tensors had to be copied to the host to be read.
    [[nodiscard]] Symbol note_on_copying() const { return note_on_copying_; }

    /// Makes the next reading of every tensor a full one.
    void forget_hashes() { buffers_.forget_hashes(); }

    /// Where ops are not tapped, their writes go unseen, and so no hash may be kept.
    void set_sees_writes(bool sees_writes) {
        if (std::exchange(sees_writes_, sees_writes) != sees_writes) {
            forget_hashes();
        }
    }

    BufferState& buffer_of(const at::Tensor& readable) { return buffers_[readable.storage()]; }

    GpuReader& gpus() { return gpus_; }

    /// Waits for the GPUs, and fills in all that was read from them.
    void finish_step();

private:
    using NewReading = std::shared_ptr<Reading>;

    FutureReading read_sparse(const at::Tensor& tensor, ReadRequest request);
    void read_strided(const at::Tensor& tensor, ReadRequest request, const NewReading& reading);
    BufferState& identify(const at::Tensor& tensor, ReadRequest request, Reading& reading);
    void read_by_copying(const at::Tensor& tensor, ReadRequest request, Reading& reading);
    Layout layout_of(const at::Tensor& tensor, std::uint64_t form);

    c10::Device device_ = c10::kCPU;
    bool sees_writes_ = true;
    Symbol note_on_copying_;
    BufferTable buffers_;
    GpuReader gpus_;
    std::unordered_map<std::uint64_t, Layout> layouts_;
};

}  // namespace twinrun::probe
