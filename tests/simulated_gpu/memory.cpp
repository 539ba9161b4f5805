#include "tests/simulated_gpu/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "tests/simulated_gpu/machine.h"

namespace twinrun::simulated {
namespace {

constexpr int on_host = -1;

struct Allocation {
    std::span<std::byte> bytes;
    std::byte* backing;  ///< Null for memory of the program's own that it has pinned.
    int device;
    bool is_managed = false;
};

std::map<const void*, Allocation>& allocations() {
    static auto& all = *new std::map<const void*, Allocation>;
    return all;
}

const Allocation* allocation_at(const void* address) {
    const auto next = allocations().upper_bound(address);
    if (next == allocations().begin()) {
        return nullptr;
    }
    const Allocation& before = std::prev(next)->second;
    return address < before.bytes.data() + before.bytes.size() ? &before : nullptr;
}

std::byte* map_noise(std::size_t size) {
    void* const memory =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        throw Failure{cudaErrorMemoryAllocation};
    }
    std::uint64_t noise = machine().chance();
    // Whole pages are mapped, so the last word has room.
    for (std::uint64_t& word : std::span(static_cast<std::uint64_t*>(memory), (size + 7) / 8)) {
        word = noise = noise * 0x5851f42d4c957f2d + 0x14057b7ef767814f;
    }
    return static_cast<std::byte*>(memory);
}

}  // namespace

void* allocate_on_device(std::size_t size) {
    if (bytes_in_use(current_device()) + size > Machine::memory_size) {
        throw Failure{cudaErrorMemoryAllocation};
    }
    std::byte* const backing = map_noise(size);
    // With an old size of 0, this maps the same pages a second time.
    auto* const address = static_cast<std::byte*>(mremap(backing, 0, size, MREMAP_MAYMOVE));
    if (address == MAP_FAILED || mprotect(address, size, PROT_NONE) != 0) {
        throw Failure{cudaErrorMemoryAllocation};
    }
    allocations()[address] = {{address, size}, backing, current_device()};
    return address;
}

void* allocate_pinned(std::size_t size) {
    std::byte* const address = map_noise(size);
    allocations()[address] = {{address, size}, address, on_host};
    return address;
}

void* allocate_managed(std::size_t size) {
    void* const address = allocate_pinned(size);
    allocations()[address].is_managed = true;
    return address;
}

void pin(void* memory, std::size_t size) {
    allocations()[memory] = {{static_cast<std::byte*>(memory), size}, nullptr, on_host};
}

void unpin(void* memory) {
    allocations().erase(memory);
}

void release(void* memory) {
    const auto known = allocations().extract(memory);
    if (!known) {
        throw Failure{cudaErrorInvalidValue};
    }
    const Allocation& allocation = known.mapped();
    munmap(memory, allocation.bytes.size());
    if (allocation.device != on_host) {
        munmap(allocation.backing, allocation.bytes.size());
    }
}

std::size_t bytes_in_use(int device) {
    std::size_t total = 0;
    for (const auto& [address, allocation] : allocations()) {
        total += allocation.device == device ? allocation.bytes.size() : 0;
    }
    return total;
}

std::optional<int> device_of(const void* address) {
    const Allocation* const allocation = allocation_at(address);
    return allocation != nullptr && allocation->device != on_host
               ? std::optional(allocation->device)
               : std::nullopt;
}

bool is_pinned(const void* address) {
    const Allocation* const allocation = allocation_at(address);
    return allocation != nullptr && allocation->device == on_host;
}

bool is_managed(const void* address) {
    const Allocation* const allocation = allocation_at(address);
    return allocation != nullptr && allocation->is_managed;
}

std::byte* reachable(const void* address, std::size_t size) {
    const std::scoped_lock lock(machine().mutex);
    auto* const start = static_cast<std::byte*>(const_cast<void*>(address));
    const Allocation* const allocation = allocation_at(address);
    if (allocation == nullptr || allocation->device == on_host) {
        return start;
    }
    const std::size_t offset = start - allocation->bytes.data();
    if (offset + size > allocation->bytes.size()) {
        throw Failure{cudaErrorInvalidValue};
    }
    return allocation->backing + offset;
}

KernelAccess::KernelAccess(int device, std::span<const std::byte> argument) {
    for (std::size_t at = 0; at + sizeof(void*) <= argument.size(); at += sizeof(void*)) {
        const void* word = nullptr;
        std::memcpy(static_cast<void*>(&word), &argument[at], sizeof(void*));
        const Allocation* const allocation = word != nullptr ? allocation_at(word) : nullptr;
        if (allocation != nullptr && (allocation->device == device || allocation->is_managed) &&
            !covers(word, 1)) {
            mprotect(allocation->bytes.data(), allocation->bytes.size(), PROT_READ | PROT_WRITE);
            opened_.push_back(allocation->bytes);
        }
    }
}

KernelAccess::~KernelAccess() {
    for (const std::span<std::byte> bytes : opened_) {
        if (!is_managed(bytes.data())) {
            mprotect(bytes.data(), bytes.size(), PROT_NONE);
        }
    }
}

bool KernelAccess::covers(const void* address, std::size_t size) const {
    const auto* const start = static_cast<const std::byte*>(address);
    return std::ranges::any_of(opened_, [&](std::span<std::byte> bytes) {
        return bytes.data() <= start && start + size <= bytes.data() + bytes.size();
    });
}

}  // namespace twinrun::simulated
