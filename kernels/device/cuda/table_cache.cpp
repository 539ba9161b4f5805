#include "kernels/device/cuda/table_cache.h"

#include <map>
#include <mutex>
#include <string>

#include "kernels/device/buffer.h"
#include "kernels/device/cuda/runtime.h"

namespace twinrun::kernels::cuda {
namespace {

/// A program whose shapes never repeat would otherwise fill the GPU with tables.
constexpr std::size_t most_cached_bytes = std::size_t{128} << 20;

/// A graph that uses a table may be replayed at any time, so no table is ever freed.
struct Cache {
    std::mutex mutex;
    std::map<std::pair<int, std::string>, std::shared_ptr<void>> by_device_and_content;
    std::size_t bytes = 0;
};

}  // namespace

std::shared_ptr<void> cached_table(const Executor& executor, std::span<const std::byte> bytes) {
    static Cache& cache = *new Cache;  // Never destroyed: threads may run ops during the exit.
    std::pair key(executor.cuda_device,
                  std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    const std::scoped_lock lock(cache.mutex);
    if (const auto known = cache.by_device_and_content.find(key);
        known != cache.by_device_and_content.end()) {
        return known->second;
    }
    if (cache.bytes > most_cached_bytes && !is_capturing(executor)) {
        auto for_this_call = executor.allocator->on_device(executor.cuda_device, bytes.size());
        upload(executor, for_this_call.get(), bytes);
        return for_this_call;
    }
    auto table = lasting_memory(executor.cuda_device, bytes.size());
    upload_outside_capture(executor.cuda_device, table.get(), bytes);
    cache.bytes += bytes.size();
    return cache.by_device_and_content[std::move(key)] = std::move(table);
}

}  // namespace twinrun::kernels::cuda
