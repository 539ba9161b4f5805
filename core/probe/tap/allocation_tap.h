#pragma once

#include <memory>

namespace torch {
class Library;
}

namespace twinrun::probe {

struct OpenStep;

/// Tells the step of each `empty` that is not part of another op. Factories already have a kernel
/// on the tap's dispatch key, which picks their backend. The kernels that replace it do that too.
class AllocationTap {
public:
    explicit AllocationTap(OpenStep& step);
    ~AllocationTap();
    AllocationTap(const AllocationTap&) = delete;
    AllocationTap& operator=(const AllocationTap&) = delete;

private:
    std::unique_ptr<torch::Library> kernels_;
};

}  // namespace twinrun::probe
