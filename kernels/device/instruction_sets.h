#pragma once

// Compiles a loop once for each instruction set, and picks one at run time. The compiler may not
// reorder or fuse float operations, so every set gives the same bits.

#include <cstdint>
#include <type_traits>

#include "kernels/device/executor.h"

namespace twinrun::kernels {

InstructionSet best_instruction_set();

bool has_fused_multiply_add();

// `flatten` inlines the loop, which the compiler then vectorises for that target.
#ifdef __x86_64__
template <class Loop>
[[gnu::flatten, gnu::target("fma")]] auto run_with_fma_alone(const Loop& loop) {
    return loop();
}

template <class Loop>
[[gnu::flatten, gnu::target("avx2,fma")]] auto run_with_avx2(const Loop& loop) {
    return loop();
}

template <class Loop>
[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma")]] auto run_with_avx512(
    const Loop& loop) {
    return loop();
}
#endif

template <class Loop>
auto run_with([[maybe_unused]] InstructionSet instructions, const Loop& loop) {
#ifdef __x86_64__
    if (instructions == InstructionSet::avx512) {
        return run_with_avx512(loop);
    }
    if (instructions == InstructionSet::avx2) {
        return run_with_avx2(loop);
    }
#endif
    return loop();
}

inline int vector_bytes(const Executor& executor) {
    return 16 << static_cast<int>(executor.cpu_instructions);
}

/// For a loop that calls std::fma, on a CPU that has it. The loop is given `vector_bytes` as a
/// constant of its argument's type.
template <class Loop>
void run_with_fma([[maybe_unused]] const Executor& executor, const Loop& loop) {
#ifdef __x86_64__
    if (executor.cpu_instructions == InstructionSet::avx512) {
        run_with_avx512([&] { loop(std::integral_constant<int, 64>()); });
    } else if (executor.cpu_instructions == InstructionSet::avx2) {
        run_with_avx2([&] { loop(std::integral_constant<int, 32>()); });
    } else {
        run_with_fma_alone([&] { loop(std::integral_constant<int, 16>()); });
    }
#else
    loop(std::integral_constant<int, 16>());
#endif
}

using Words4 [[gnu::vector_size(16)]] = std::uint32_t;
using Words8 [[gnu::vector_size(32)]] = std::uint32_t;
using Words16 [[gnu::vector_size(64)]] = std::uint32_t;

/// For a loop that has vectors of its own. It is given a null pointer to a register's worth of
/// 32-bit words, whose type says how wide they should be.
template <class Loop>
auto run_with_vectors([[maybe_unused]] InstructionSet instructions, const Loop& loop) {
#ifdef __x86_64__
    if (instructions == InstructionSet::avx512) {
        return run_with_avx512([&] { return loop(static_cast<const Words16*>(nullptr)); });
    }
    if (instructions == InstructionSet::avx2) {
        return run_with_avx2([&] { return loop(static_cast<const Words8*>(nullptr)); });
    }
#endif
    return loop(static_cast<const Words4*>(nullptr));
}

}  // namespace twinrun::kernels
