#pragma once

#include <memory>

namespace torch {
class Library;
}

namespace twinrun::probe {

class Recorder;

/// Tells the recorder of each `empty` that is not part of another op. The factories choose
/// their backend on the tap's own key, so their kernels there are replaced by ones that do the
/// same.
class AllocationTap {
public:
    explicit AllocationTap(Recorder& recorder);
    ~AllocationTap();
    AllocationTap(const AllocationTap&) = delete;
    AllocationTap& operator=(const AllocationTap&) = delete;

private:
    std::unique_ptr<torch::Library> kernels_;
};

}  // namespace twinrun::probe
