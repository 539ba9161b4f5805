#pragma once

#include <unordered_set>

#include "core/trace/step.h"

namespace twinrun {

/// A run stores tensors without knowing which will differ. Those that turn out to be equal show
/// nothing of a difference, so for a large model a session keeps only the first few.
class EqualTensors {
public:
    void thin_out(Step& a, Step& b);

private:
    std::size_t room_ = std::size_t{8} << 20;
    std::unordered_set<Hash> kept_;
};

}  // namespace twinrun
