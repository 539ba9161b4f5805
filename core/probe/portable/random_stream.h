#pragma once

// Each random op takes one key, which is a hash of its generator's seed and of how many ops have
// drawn from that generator. The count is kept in the generator, so seeding it or restoring a saved
// state works as usual, and equally seeded generators of a CPU and of a GPU give the same keys.

#include <ATen/core/Generator.h>

#include <optional>

namespace twinrun::probe::portable {

/// Without a generator, it draws from the device's default one.
std::uint64_t next_key(const std::optional<at::Generator>& generator, c10::Device device);

}  // namespace twinrun::probe::portable
