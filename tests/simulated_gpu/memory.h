#pragma once

// Device memory is mapped twice. The addresses that programs are given allow no access, so the host
// faults on them as it would on a real GPU's; the simulation works through the other mapping.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace twinrun::simulated {

// New memory holds noise.
void* allocate_on_device(std::size_t size);
void* allocate_pinned(std::size_t size);

/// Both the host and the GPUs can use managed memory, and nothing orders their uses.
void* allocate_managed(std::size_t size);
/// Pins memory that the program has already.
void pin(void* memory, std::size_t size);
void unpin(void* memory);

void release(void* memory);

[[nodiscard]] std::size_t bytes_in_use(int device);

/// Returns the device that owns the address, or nothing for host memory.
std::optional<int> device_of(const void* address);

bool is_pinned(const void* address);
bool is_managed(const void* address);

/// Returns the accessible mapping of those device bytes. A host address is returned unchanged.
std::byte* reachable(const void* address, std::size_t size);

/// During its scope, the device's allocations that a kernel's argument points into are accessible
/// at their own addresses. Anything else faults, such as the memory of the other device.
class KernelAccess {
public:
    KernelAccess(int device, std::span<const std::byte> argument);
    ~KernelAccess();
    KernelAccess(const KernelAccess&) = delete;
    KernelAccess& operator=(const KernelAccess&) = delete;

    [[nodiscard]] bool covers(const void* address, std::size_t size) const;

private:
    std::vector<std::span<std::byte>> opened_;
};

}  // namespace twinrun::simulated
