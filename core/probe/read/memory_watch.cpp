#include "core/probe/read/memory_watch.h"

#include <bit>

#include "core/base/checksum.h"

namespace twinrun::probe {
namespace {

/// 0 on a GPU, where GpuReader takes the samples.
std::uint64_t sample_of_start(const at::Tensor& tensor) {
    constexpr std::size_t bytes = 256;
    const c10::Storage& storage = tensor.storage();
    return tensor.is_cpu() ? checksum({static_cast<const std::byte*>(storage.data()),
                                       std::min(storage.nbytes(), bytes)})
                           : 0;
}

std::uint64_t sample_across(const kernels::StridedView& view) {
    constexpr std::int64_t gaps = 7;
    return kernels::visit_element(view.type, [&]<class T>(T /*element*/) {
        std::uint64_t sample = 0;
        for (std::int64_t place = 0; place <= gaps; ++place) {
            const T element =
                static_cast<const T*>(view.data)[view.offset_of((view.count() - 1) * place / gaps)];
            sample = fold(sample, std::bit_cast<kernels::BitsOf<T>>(element));
        }
        return sample;
    });
}

}  // namespace

std::uint64_t digest_of_view(const kernels::StridedView& view) {
    std::uint64_t digest =
        fold(static_cast<std::uint64_t>(view.type), std::bit_cast<std::uintptr_t>(view.data));
    for (int dimension = 0; dimension < view.rank; ++dimension) {
        digest = fold(fold(digest, view.sizes[dimension]), view.strides[dimension]);
    }
    return digest;
}

BufferState::Allocation& note_allocation(BufferState& buffer, const at::Tensor& tensor,
                                         const Placement& placement) {
    return buffer.unwritten.emplace(
        BufferState::Allocation{.placement = placement,
                                .unwritten_bytes = static_cast<std::int64_t>(tensor.nbytes()),
                                .cpu_sample = sample_of_start(tensor)});
}

void note_write(BufferState& buffer, const at::Tensor& tensor) {
    buffer.forget_hashes();
    if (buffer.unwritten) {
        buffer.unwritten->is_partly_written = true;
        buffer.unwritten->unwritten_bytes -= static_cast<std::int64_t>(tensor.nbytes());
        if (buffer.unwritten->unwritten_bytes <= 0) {
            buffer.unwritten.reset();
        }
    }
}

void check_written(BufferState& buffer, const at::Tensor& tensor, Reading& reading) {
    if (!buffer.unwritten) {
        return;
    }
    const BufferState::Allocation& allocation = *buffer.unwritten;
    reading.unwritten_since = std::make_unique<Placement>(allocation.placement);
    reading.was_filled_outside_ops =
        allocation.gpu_sample
            ? allocation.gpu_sample->has_changed
            : !allocation.is_partly_written && allocation.cpu_sample != sample_of_start(tensor);
    if (reading.was_filled_outside_ops) {
        buffer.unwritten.reset();
    }
}

bool may_keep_hash(const BufferState& buffer, const at::Tensor& tensor) {
    constexpr std::int64_t worth_keeping = 1024;
    // Memory that NumPy has made or been shown is not resizable, and shared memory has a deleter of
    // its own.
    const c10::Storage& storage = tensor.storage();
    return tensor.numel() >= worth_keeping && !buffer.is_written_later && storage.resizable() &&
           storage.data_ptr().get_context() == storage.data();
}

kernels::Fingerprint fingerprint_once(BufferState& buffer, const kernels::StridedView& view,
                                      kernels::Detail detail, int threads, bool& was_kept) {
    using kernels::Detail;
    const std::uint64_t where = digest_of_view(view);
    const std::uint64_t sample = sample_across(view);
    const auto known = std::ranges::find(buffer.hashes, where, &BufferState::KnownHash::view);
    was_kept = known != buffer.hashes.end() && known->sample == sample;
    if (was_kept) {
        auto fingerprint = detail == Detail::hash_only
                               ? kernels::Fingerprint()
                               : kernels::fingerprint_on_cpu(view, Detail::without_hash, threads);
        fingerprint.hash = known->hash;
        fingerprint.largest_magnitude = known->largest_magnitude;
        return fingerprint;
    }
    if (known != buffer.hashes.end() || buffer.hashes.size() == most_kept_views) {
        buffer.hashes.clear();
    }
    const auto fingerprint = kernels::fingerprint_on_cpu(view, detail, threads);
    buffer.hashes.push_back({where, sample, fingerprint.hash, fingerprint.largest_magnitude});
    return fingerprint;
}

}  // namespace twinrun::probe
