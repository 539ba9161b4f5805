#pragma once

#include "core/view/session_browser.h"

namespace twinrun {

/// As in "head.classify: output gradient".
std::string describe(const LayerKey& key);

/// The same, but only the name for a checkpoint, which does not say what its entries are for.
std::string describe(const LayerKey& key, const Results& results);

/// How many elements differ, and by how much; or why that cannot be said, and how to find out.
std::string describe(const Inspection& inspection);

/// As in "[0, 2, 17]".
std::string describe_index(std::int64_t index, std::span<const std::int64_t> shape);

/// With as many digits as tell it from its neighbours.
std::string describe_value(const Tensor& tensor, std::int64_t index);

/// Sign, exponent and fraction in binary; hexadecimal for 64-bit types.
std::string describe_bits(const Tensor& tensor, std::int64_t index);

}  // namespace twinrun
