#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kernels/device/executor.h"

namespace twinrun::kernels {

/// Where a GPU's memory comes from. The probe hands in PyTorch's caches, so that the kernels
/// neither call the driver for each buffer nor run out of memory that PyTorch has cached.
class Allocator {
public:
    virtual ~Allocator() = default;

    /// Allocates in the order of the device's current stream, which must be the executor's stream.
    [[nodiscard]] virtual std::shared_ptr<void> on_device(int device, std::size_t size) const = 0;

    /// Host memory that a GPU can copy to without making the host wait.
    [[nodiscard]] virtual std::shared_ptr<void> pinned(std::size_t size) const = 0;
};

/// Memory on an executor's device. On a GPU it is allocated and freed in stream order, so it may
/// be destroyed as soon as the kernels that use it have been launched.
class Buffer {
public:
    Buffer(const Executor& executor, std::size_t size);

    /// Returns a read-only copy of `bytes`. A GPU caches it, so equal bytes are uploaded once.
    static Buffer of_table(const Executor& executor, std::span<const std::byte> bytes);

    template <class T>
    [[nodiscard]] T* as() const {
        return static_cast<T*>(memory_.get());
    }

private:
    explicit Buffer(std::shared_ptr<void> memory) : memory_(std::move(memory)) {}

    std::shared_ptr<void> memory_;
};

}  // namespace twinrun::kernels
