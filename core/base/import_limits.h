#pragma once

// Logs and checkpoints are held in memory, so each size is checked before it is allocated.

#include <cstddef>
#include <cstdint>

namespace twinrun::limits {

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30;

constexpr std::uint64_t log_bytes = 2 * gibibyte;
constexpr std::size_t log_values = 100'000'000;
constexpr std::size_t log_series = 20'000;
constexpr std::size_t folder_entries = 200'000;

constexpr std::uint64_t checkpoint_bytes = 8 * gibibyte;
constexpr std::size_t checkpoint_tensors = 200'000;
constexpr std::size_t tensor_dimensions = 64;
constexpr std::uint64_t tensor_header_bytes = 100'000'000;

}  // namespace twinrun::limits
