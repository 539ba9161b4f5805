#include "core/probe/portable/random_stream.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>

#include "core/probe/portable/call.h"
#include "core/probe/read/devices.h"
#include "kernels/device/bits.h"

namespace twinrun::probe::portable {
namespace {

/// A CPU's generator has no counter. It does have a slot for a spare normal number, which is saved
/// with its state and cleared by a seed. A count in its bits reads as nearly 0 to stock PyTorch.
std::uint64_t count_of(at::CPUGeneratorImpl& generator) {
    return kernels::bit_cast<std::uint64_t>(generator.next_double_normal_sample().value_or(0));
}

std::uint64_t take_count(at::CPUGeneratorImpl& generator) {
    const std::uint64_t count = count_of(generator);
    generator.set_next_double_normal_sample(kernels::bit_cast<double>(count + 1));
    // A program that goes on with stock kernels from a saved state must not repeat its numbers.
    generator.random();
    return count;
}

/// A GPU's offset must be a multiple of 4.
std::uint64_t take_offset(at::Generator& generator) {
    const std::uint64_t count = generator.get_offset() / 4;
    generator.set_offset(4 * (count + 1));
    return count;
}

/// On a CPU, initialisation and dropout draw from one default generator, and on a GPU from two. So
/// while both have one seed, the GPU's draws take their counts from the CPU's generator. The GPU's
/// offset follows those counts, so that a program may still save and restore that generator alone.
class BorrowedCounts {
public:
    std::uint64_t take(at::CPUGeneratorImpl& of_cpu, at::Generator& of_gpu) {
        const std::uint64_t own = of_gpu.get_offset() / 4;
        std::uint64_t count = jumps_.contains(own) ? jumps_[own] : own;
        if (own >= furthest_) {
            // If only the CPU's generator was rewound, the GPU must not repeat its numbers.
            count = std::max(take_count(of_cpu), own);
            furthest_ = count + 1;
            if (count != own) {
                jumps_[own] = count;
            }
        }
        of_gpu.set_offset(4 * (count + 1));
        return count;
    }

    /// If the CPU's generator is set to before the GPU's last draw, the shared stream starts anew.
    void follow_cpu_to(std::uint64_t count) {
        if (count < furthest_) {
            furthest_ = 0;
            jumps_.clear();
        }
    }

private:
    std::uint64_t furthest_ = 0;  ///< A generator below this was rewound, and repeats its draws.
    /// The counts of the draws that came right after some of the CPU's.
    std::map<std::uint64_t, std::uint64_t> jumps_;
};

/// Used under the lock of the CPU's default generator.
struct DefaultStream {
    std::uint64_t seed = 0;
    std::uint64_t count = 0;
    std::map<c10::DeviceIndex, BorrowedCounts> gpus;
};

std::uint64_t key_of(std::uint64_t seed, std::uint64_t count) {
    return kernels::draw(kernels::mix(seed), count);
}

}  // namespace

std::uint64_t next_key(const std::optional<at::Generator>& generator, c10::Device device) {
    // Each replay of a CUDA graph would repeat the numbers of its capture.
    require(!is_capturing(device));
    const at::Generator& usual = at::globalContext().defaultGenerator(device);
    at::Generator own = generator && generator->defined() ? *generator : usual;
    require(own.device().type() == device.type());
    const std::scoped_lock lock(own.mutex());
    if (own != usual) {
        return key_of(own.current_seed(), device.is_cpu()
                                              ? take_count(*own.get<at::CPUGeneratorImpl>())
                                              : take_offset(own));
    }
    at::Generator shared = at::detail::getDefaultCPUGenerator();
    std::unique_lock shared_lock(shared.mutex(), std::defer_lock);
    if (!device.is_cpu()) {
        shared_lock.lock();
    }
    if (own.current_seed() != shared.current_seed()) {
        return key_of(own.current_seed(), take_offset(own));
    }
    static DefaultStream& stream = *new DefaultStream;
    auto& of_cpu = *shared.get<at::CPUGeneratorImpl>();
    if (stream.seed != shared.current_seed() || stream.count != count_of(of_cpu)) {
        // The program has set the CPU's generator.
        const bool has_new_seed =
            std::exchange(stream.seed, shared.current_seed()) != shared.current_seed();
        for (auto& [index, counts] : stream.gpus) {
            counts.follow_cpu_to(has_new_seed ? 0 : count_of(of_cpu));
        }
    }
    const std::uint64_t count =
        device.is_cpu() ? take_count(of_cpu) : stream.gpus[device.index()].take(of_cpu, own);
    stream.count = count_of(of_cpu);
    return key_of(stream.seed, count);
}

}  // namespace twinrun::probe::portable
