#pragma once

#include <cstdint>

namespace twinrun::kernels {

class Allocator;

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// Where a kernel runs, and in what launch shape.
struct Executor {
    int cuda_device = -1;  ///< Negative for the CPU.
    void* cuda_stream = nullptr;
    const Allocator* allocator = nullptr;  ///< Needed only for a GPU.
    int cuda_block_size = 256;
    int cpu_threads = 1;
    /// The portable kernels use nothing beyond this, which the CPU must have.
    InstructionSet cpu_instructions = InstructionSet::baseline;
    /// If false, the CPU skips its tuned paths and runs the same functors as a GPU.
    bool tuned_cpu_paths = true;

    [[nodiscard]] bool is_cuda() const { return cuda_device >= 0; }
    [[nodiscard]] bool shares_stream_with(const Executor& other) const {
        return cuda_device == other.cuda_device && cuda_stream == other.cuda_stream;
    }
    [[nodiscard]] bool runs_functors() const { return is_cuda() || !tuned_cpu_paths; }
};

/// The order in which several contributions reach one cell.
enum class Order : std::uint8_t { atomic, shuffled, deterministic };

struct Schedule {
    Order order = Order::deterministic;
    std::uint64_t seed = 0;  ///< Seeds the shuffled order. Give each call a different seed.
    /// Lets a GPU share a scatter's large cells among threads, which gives other bits than a CPU.
    bool may_split_cells = true;
};

}  // namespace twinrun::kernels
