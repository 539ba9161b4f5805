#pragma once

// Sizes that a file declares are checked against these limits before anything is allocated.

#include <cstddef>
#include <cstdint>

namespace twinrun::limits {

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30;

constexpr std::uint64_t log_bytes = 2 * gibibyte;
constexpr std::size_t log_values = 100'000'000;
constexpr std::size_t log_series = 20'000;
constexpr std::size_t folder_entries = 200'000;

/// How much larger than its file a checkpoint's values may be. Deflate packs at most 1,032 to 1,
/// but a view can repeat one element without end.
constexpr std::uint64_t checkpoint_expansion = 1032;
constexpr std::size_t checkpoint_tensors = 200'000;  ///< In one file.
/// In all files together. Each rank's piece of a tensor counts: 900 tensors on 1,024 ranks fit.
constexpr std::size_t checkpoint_pieces = 1'000'000;
constexpr std::size_t tensor_dimensions = 64;
constexpr std::uint64_t tensor_header_bytes = 100'000'000;
constexpr std::size_t tensor_name_bytes = 4096;

/// A pickle is held in memory. The tensors of `torch.save` lie outside it.
constexpr std::uint64_t pickle_bytes = gibibyte;
constexpr std::size_t pickle_values = 4'000'000;
constexpr std::size_t pickle_depth = 200;

}  // namespace twinrun::limits
