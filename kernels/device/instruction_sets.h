#pragma once

// Compiles a loop once for each instruction set, and picks one at run time. The compiler may not
// reorder or fuse float operations, so every set gives the same bits.

#include <cstdint>

namespace twinrun::kernels {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

InstructionSet best_instruction_set();

// `flatten` inlines the loop, which the compiler then vectorises for that target.
#ifdef __x86_64__
template <class Loop>
[[gnu::flatten, gnu::target("avx2")]] auto run_with_avx2(const Loop& loop) {
    return loop();
}

template <class Loop>
[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512vl,avx512bw")]] auto run_with_avx512(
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
