#include "tests/simulated_gpu/own_kernels.h"

#include <array>
#include <cmath>
#include <map>

#include "kernels/device/cuda/runtime.h"
#include "tests/simulated_gpu/cuda_language.h"
// The kernels must be included after cuda_language.h.
#include "kernels/device/cuda/kernels.cuh"
#include "tests/device/gpu_kernels.h"

namespace twinrun::simulated {

const OwnKernel* find_own_kernel(const std::string& entry) {
    static const auto& all = *new auto([] {
        std::map<std::string, OwnKernel> by_entry;
        test::for_each_gpu_kernel([&]<class Kernel>(std::type_identity<Kernel> /*kernel*/) {
            by_entry[kernels::cuda::KernelType::of<Kernel>().entry_name()] = {
                sizeof(Kernel), Kernel::most_threads, [](const void* argument) {
                    kernels::cuda::run_kernel(*static_cast<const Kernel*>(argument));
                }};
        });
        return by_entry;
    }());
    const auto found = all.find(entry);
    return found == all.end() ? nullptr : &found->second;
}

}  // namespace twinrun::simulated
