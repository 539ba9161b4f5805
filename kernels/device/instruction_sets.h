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

}  // namespace twinrun::kernels
