#pragma once

// What all parts of the simulated machine share. README.md says what it simulates.

#include <driver_types.h>

#include <cstdint>
#include <functional>
#include <mutex>
#include <random>
#include <string>

namespace twinrun::simulated {

/// Thrown to fail a call of the runtime or the driver, which use the same error numbers.
struct Failure {
    cudaError_t status;
};

/// What a process has asked of the GPUs so far.
struct Counts {
    std::int64_t own_launches = 0;  ///< Launches of twinrun's kernels.
    std::int64_t pytorch_ops = 0;
    std::int64_t bytes_written = 0;  ///< Bytes that PyTorch's ops have written.
    std::int64_t uploads = 0;
    std::int64_t other_copies = 0;  ///< Fills count as copies.
    std::int64_t waits = 0;
    // These count loads through the read-only cache (__ldg), which only the fingerprint uses.
    std::int64_t bytes_loaded = 0;
    std::int64_t bytes_in_vectors = 0;
    /// Bytes in vectors that a warp's first thread loads, or that follow the previous thread's.
    std::int64_t bytes_coalesced = 0;
};

struct Machine {
    static constexpr int multiprocessors = 2;
    static constexpr std::size_t memory_size = std::size_t{16} << 30;

    Machine();

    /// Held during each call of the runtime and the driver.
    std::recursive_mutex mutex;
    int devices = 2;
    int architecture = 90;
    std::uint64_t seed = 0;  ///< Seeds every random choice of the simulation in this process.
    std::mt19937_64 chance;
    /// A mistake to make on purpose, for the tests that show that the simulation catches it.
    std::string planted_fault;
    Counts counts;
    /// Once a kernel has failed, every later wait fails with this error.
    cudaError_t sticky_error = cudaSuccess;

    [[nodiscard]] std::string device_name() const;
    [[nodiscard]] int attribute(int which) const;
};

Machine& machine();

/// Returns the calling thread's current device.
int& current_device();

/// Runs the body of one call of the runtime or the driver, and returns its status.
cudaError_t status_of(const std::function<void()>& body);

const char* describe(cudaError_t status);

/// Says on standard error that the program needs something which is not simulated, and fails.
[[noreturn]] void refuse(const std::string& what);

}  // namespace twinrun::simulated
