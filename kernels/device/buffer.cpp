#include "kernels/device/buffer.h"

#include <algorithm>

#include "kernels/device/cuda/table_cache.h"

namespace twinrun::kernels {

Buffer::Buffer(const Executor& executor, std::size_t size) {
    if (size > 0 && executor.is_cuda()) {
        memory_ = executor.allocator->on_device(executor.cuda_device, size);
    } else if (size > 0) {
        memory_ = {::operator new(size), [](void* memory) { ::operator delete(memory); }};
    }
}

Buffer Buffer::of_table(const Executor& executor, std::span<const std::byte> bytes) {
    if (executor.is_cuda() && !bytes.empty()) {
        return Buffer(cuda::cached_table(executor, bytes));
    }
    Buffer copy(executor, bytes.size());
    std::ranges::copy(bytes, copy.as<std::byte>());
    return copy;
}

}  // namespace twinrun::kernels
