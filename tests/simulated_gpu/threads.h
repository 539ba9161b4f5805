#pragma once

// Runs a kernel's threads as fibers: one block at a time, and in it one warp at a time, each in a
// drawn order. A warp runs on for as long as it can, so it gets as far ahead of the others as CUDA
// allows, and a missing barrier shows.

#include <cstdint>
#include <functional>

#include "tests/simulated_gpu/memory.h"

namespace twinrun::simulated {

constexpr unsigned most_threads_in_a_block = 1024;

struct ThreadPlace {
    struct Number {
        unsigned x = 0;
    };

    Number thread;
    Number block;
    Number threads;
    Number blocks;
};

/// Returns the indices and launch shape of the kernel thread that is running.
const ThreadPlace& place();

void run_grid(unsigned blocks, unsigned threads, const KernelAccess& access,
              const std::function<void()>& kernel);

// The running kernel thread calls the functions below.

/// `barrier` numbers the barriers in the source, so that a test can have one left out.
void wait_for_block(int barrier);

/// Gives the warp a value, and returns that of another lane.
std::uint64_t exchange_in_warp(std::uint64_t value, unsigned other_lane);

/// Counts a load, and ends the process if a GPU could not make it.
void note_load(const void* address, std::size_t size);

}  // namespace twinrun::simulated
