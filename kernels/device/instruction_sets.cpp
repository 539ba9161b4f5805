#include "kernels/device/instruction_sets.h"

namespace twinrun::kernels {

bool has_fused_multiply_add() {
#ifdef __x86_64__
    return __builtin_cpu_supports("fma");
#else
    return true;
#endif
}

InstructionSet best_instruction_set() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw")) {
        return InstructionSet::avx512;
    }
    if (__builtin_cpu_supports("avx2") && has_fused_multiply_add()) {
        return InstructionSet::avx2;
    }
#endif
    return InstructionSet::baseline;
}

}  // namespace twinrun::kernels
