#pragma once

#include <torch/library.h>

#include <memory>
#include <vector>

namespace twinrun::probe::portable {

/// Some composite ops are made of other parts on a GPU than on a CPU. While the result lives, they
/// are made of the same parts on both.
std::vector<std::unique_ptr<torch::Library>> unify_composites();

}  // namespace twinrun::probe::portable
