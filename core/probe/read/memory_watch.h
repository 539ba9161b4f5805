#pragma once

// Follows writes to each storage, to find reads of uninitialized memory and to reuse hashes. Writes
// outside any op show in a sample of the memory.

#include "core/probe/read/buffer_table.h"
#include "core/probe/read/reading.h"

namespace twinrun::probe {

/// How many views of one storage keep their hash.
constexpr std::size_t most_kept_views = 8;

/// The same for all contiguous views of one stretch of memory.
std::uint64_t digest_of_view(const kernels::StridedView& view);

BufferState::Allocation& note_allocation(BufferState& buffer, const at::Tensor& tensor,
                                         const Placement& placement);
void note_write(BufferState& buffer, const at::Tensor& tensor);

/// Notes in `reading` if the tensor is read before ops have filled its memory.
void check_written(BufferState& buffer, const at::Tensor& tensor, Reading& reading);

bool may_keep_hash(const BufferState& buffer, const at::Tensor& tensor);

/// For CPU memory. Takes the hash only if it is not known.
kernels::Fingerprint fingerprint_once(BufferState& buffer, const kernels::StridedView& view,
                                      kernels::Detail detail, int threads, bool& was_kept);

}  // namespace twinrun::probe
