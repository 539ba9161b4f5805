#include "tests/simulated_gpu/threads.h"

#include <boost/context/fiber.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <iostream>
#include <numeric>

#include "tests/simulated_gpu/machine.h"

namespace twinrun::simulated {
namespace {

using boost::context::fiber;

constexpr unsigned warp_size = 32;
constexpr std::size_t vector_size = 16;

enum class State : std::uint8_t { ready, in_shuffle, at_barrier, finished };

struct Thread {
    fiber context;
    fiber scheduler;
    State state = State::finished;
    /// A lane can be one shuffle ahead of another, so shuffles take two slots in turn.
    std::array<std::uint64_t, 2> offered{};
    unsigned shuffles = 0;
    std::vector<std::uintptr_t> vectors_loaded;
};

struct Grid {
    std::array<Thread, most_threads_in_a_block> threads;
    ThreadPlace place;
    const std::function<void()>* kernel = nullptr;
    const KernelAccess* access = nullptr;
};

/// Only one grid runs at a time, under the machine's lock.
Grid& grid() {
    static Grid& only = *new Grid;
    return only;
}

Thread& running() {
    return grid().threads[place().thread.x];
}

[[noreturn]] void crash(const char* reason) {
    std::cerr << "A kernel crashed the simulated GPU: " << reason << ".\n";
    std::abort();
}

void pause(Thread& thread, State state) {
    thread.state = state;
    thread.scheduler = std::move(thread.scheduler).resume();
}

void resume(unsigned number) {
    Thread& thread = grid().threads[number];
    if (!thread.context) {
        thread.context = fiber([&thread](fiber&& scheduler) -> fiber {
            thread.scheduler = std::move(scheduler);
            while (true) {
                (*grid().kernel)();
                pause(thread, State::finished);
            }
        });
    }
    grid().place.thread.x = number;
    thread.context = std::move(thread.context).resume();
}

std::vector<unsigned> in_drawn_order(unsigned count) {
    std::vector<unsigned> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::ranges::shuffle(numbers, machine().chance);
    return numbers;
}

/// Makes the threads in state `from` ready, and returns whether there were any.
bool release(std::span<Thread> threads, State from) {
    bool has_released = false;
    for (Thread& thread : threads) {
        if (thread.state == from) {
            thread.state = State::ready;
            has_released = true;
        }
    }
    return has_released;
}

/// Runs the warp until each of its threads has finished or has reached a barrier.
void run_warp(unsigned warp) {
    const unsigned first = warp * warp_size;
    const auto lanes =
        std::span(grid().threads).subspan(first, std::min(warp_size, place().threads.x - first));
    const std::vector<unsigned> order = in_drawn_order(static_cast<unsigned>(lanes.size()));
    do {
        for (const unsigned lane : order) {
            if (lanes[lane].state == State::ready) {
                resume(first + lane);
            }
        }
        if (std::ranges::count(lanes, State::in_shuffle, &Thread::state) % warp_size != 0) {
            crash("only some threads of a warp reached a shuffle");
        }
    } while (release(lanes, State::in_shuffle));
}

void count_coalesced_loads(std::span<Thread> threads) {
    for (std::size_t number = threads.size(); number-- > 0;) {
        std::vector<std::uintptr_t>& own = threads[number].vectors_loaded;
        for (std::size_t load = 0; load < own.size(); ++load) {
            const auto follows = [&](const std::vector<std::uintptr_t>& previous) {
                return load < previous.size() && previous[load] + vector_size == own[load];
            };
            if (number % warp_size == 0 || follows(threads[number - 1].vectors_loaded)) {
                machine().counts.bytes_coalesced += vector_size;
            }
        }
        own.clear();
    }
}

}  // namespace

const ThreadPlace& place() {
    return grid().place;
}

void run_grid(unsigned blocks, unsigned threads, const KernelAccess& access,
              const std::function<void()>& kernel) {
    grid().kernel = &kernel;
    grid().access = &access;
    const auto of_block = std::span(grid().threads).first(threads);
    for (const unsigned block : in_drawn_order(blocks)) {
        grid().place = {{}, {block}, {threads}, {blocks}};
        release(of_block, State::finished);
        do {
            std::ranges::for_each(in_drawn_order((threads + warp_size - 1) / warp_size), run_warp);
        } while (release(of_block, State::at_barrier));
        count_coalesced_loads(of_block);
    }
}

void wait_for_block(int barrier) {
    const std::string& fault = machine().planted_fault;
    if (fault.empty() || fault != "barrier " + std::to_string(barrier)) {
        pause(running(), State::at_barrier);
    }
}

std::uint64_t exchange_in_warp(std::uint64_t value, unsigned other_lane) {
    Thread& thread = running();
    const Thread& other = grid().threads[place().thread.x / warp_size * warp_size + other_lane];
    const unsigned slot = thread.shuffles++ % 2;
    thread.offered[slot] = value;
    pause(thread, State::in_shuffle);
    return other.offered[slot];
}

void note_load(const void* address, std::size_t size) {
    const auto number = std::bit_cast<std::uintptr_t>(address);
    if (number % size != 0 || !grid().access->covers(address, size)) {
        crash("it loaded from a misaligned address, or from outside its device's memory");
    }
    Counts& counts = machine().counts;
    counts.bytes_loaded += static_cast<std::int64_t>(size);
    if (size == vector_size) {
        counts.bytes_in_vectors += vector_size;
        running().vectors_loaded.push_back(number);
    }
}

}  // namespace twinrun::simulated
