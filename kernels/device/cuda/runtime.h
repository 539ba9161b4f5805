#pragma once

// What the kernels do with a GPU. All work is ordered on the executor's stream, and only
// `synchronize` waits for it.

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "kernels/device/executor.h"

namespace twinrun::kernels::cuda {

struct Gpu {
    std::string name;
    int architecture;  ///< 90 for compute capability 9.0.
    int multiprocessors;
};

struct Devices {
    std::vector<Gpu> gpus;
    std::string driver;    ///< As in "libcuda.so.580.65.06, for CUDA 13.0".
    std::string why_none;  ///< Why `gpus` is empty, as in "no NVIDIA driver is installed".
};

const Devices& find_devices();

/// Whether work on the stream goes into a CUDA graph, and does not run.
bool is_capturing(const Executor& executor);

/// The caller may free `bytes` at once.
void upload(const Executor& executor, void* device, std::span<const std::byte> bytes);

/// Memory straight from the driver, for what outlasts an op. PyTorch's allocator will not do: while
/// it warms up or captures a CUDA graph, it serves the whole thread from that graph's pool, and
/// then raises an error for any block of it that is still in use.
std::shared_ptr<void> lasting_memory(int device, std::size_t size);

/// Uploads on a stream of its own and waits for that, so that no capture records it.
void upload_outside_capture(int device, void* memory, std::span<const std::byte> bytes);

/// Whether kernels can use this address of the host's, as they can if it is pinned or managed.
bool can_reach(int device, const void* on_host);

/// `pinned` holds the bytes after the next `synchronize`.
void download(const Executor& executor, void* pinned, const void* device, std::size_t size);

void fill_with_zeros(const Executor& executor, void* device, std::size_t size);
void synchronize(const Executor& executor);

/// Identifies a kernel by the type of its one argument, for which kernels.cuh has a `run_kernel`.
struct KernelType {
    const std::type_info* type;
    std::size_t size;
    int most_threads;

    template <class Kernel>
    static KernelType of() {
        return {&typeid(Kernel), sizeof(Kernel), Kernel::most_threads};
    }

    [[nodiscard]] std::string entry_name() const { return std::string("twinrun_") + type->name(); }
};

void launch(const Executor& executor, KernelType kernel, const void* argument, std::int64_t blocks,
            int threads);

/// Compiles and loads the kernel on its first use.
template <class Kernel>
void launch(const Executor& executor, const Kernel& kernel, std::int64_t blocks, int threads) {
    launch(executor, KernelType::of<Kernel>(), &kernel, blocks, threads);
}

}  // namespace twinrun::kernels::cuda
