#include "kernels/device/cuda/table_cache.h"

#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "kernels/device/buffer.h"
#include "kernels/device/cuda/runtime.h"

namespace twinrun::kernels::cuda {
namespace {

/// A program whose shapes never repeat would otherwise fill the GPU with tables.
constexpr std::size_t most_cached_bytes = std::size_t{128} << 20;

struct Cache {
    std::mutex mutex;
    /// Keyed by device, stream and content. Each stream has a copy, so none waits for another.
    std::map<std::tuple<int, void*, std::string>, std::shared_ptr<void>> of_streams;
    std::size_t bytes_of_streams = 0;
    /// Keyed by device and content. A graph may be replayed at any time, so these are never freed.
    std::map<std::pair<int, std::string>, void*> of_graphs;
};

}  // namespace

std::shared_ptr<void> cached_table(const Executor& executor, std::span<const std::byte> bytes) {
    static Cache& cache = *new Cache;  // Never destroyed: at exit, the allocator may be gone.
    const std::string content(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const std::scoped_lock lock(cache.mutex);
    if (is_capturing(executor)) {
        void*& table = cache.of_graphs[{executor.cuda_device, content}];
        if (table == nullptr) {
            table = upload_outside_capture(executor.cuda_device, bytes);
        }
        return {table, [](void* /*kept*/) {}};
    }
    if (cache.bytes_of_streams > most_cached_bytes) {
        cache.of_streams.clear();
        cache.bytes_of_streams = 0;
    }
    auto& table = cache.of_streams[{executor.cuda_device, executor.cuda_stream, content}];
    if (!table) {
        auto memory = executor.allocator->on_device(executor.cuda_device, bytes.size());
        upload(executor, memory.get(), bytes);
        cache.bytes_of_streams += bytes.size();
        table = std::move(memory);
    }
    return table;
}

}  // namespace twinrun::kernels::cuda
