#include "core/probe/read/gpu_reads.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include "core/probe/read/devices.h"
#include "core/probe/tap/recording_pause.h"
#include "kernels/device/cuda/runtime.h"

namespace twinrun::probe {
namespace {

at::Tensor start_download(const at::Tensor& tensor) {
    const ProbesOwnOps own_ops;
    return at::empty(tensor.sizes(), tensor.options().device(at::kCPU).pinned_memory(true))
        .copy_(tensor.resolve_conj().resolve_neg(), /*non_blocking=*/true);
}

/// A copy that each replay of the graph makes anew.
at::Tensor captured_copy(const at::Tensor& tensor) {
    const ProbesOwnOps own_ops;
    const auto memory = kernels::cuda::lasting_memory(tensor.get_device(),
                                                      std::max<std::size_t>(tensor.nbytes(), 1));
    return at::from_blob(
               memory.get(), tensor.sizes(), [memory](void* /*data*/) {}, tensor.options(),
               tensor.device())
        .copy_(tensor);
}

}  // namespace

GpuReads::Queue::Ticket GpuReads::fingerprint(const kernels::Executor& executor,
                                              const Queue::Request& request, TakeFingerprint take) {
    const Queue::Ticket ticket = streams_[stream_of(executor)].queue.push(request);
    take_again(executor, ticket, std::move(take));
    return ticket;
}

void GpuReads::take_again(const kernels::Executor& executor, Queue::Ticket ticket,
                          TakeFingerprint take) {
    deliveries_.emplace_back(
        [stream = stream_of(executor), ticket, take = std::move(take)](const Fetched& fetched) {
            take(fetched.of_queues[stream][ticket]);
        });
}

void GpuReads::download(const kernels::Executor& executor, const at::Tensor& tensor,
                        TakeTensor take) {
    stream_of(executor);  // So that it is waited for.
    downloads_.push_back(are_captured_ ? captured_copy(tensor) : start_download(tensor));
    deliveries_.emplace_back([number = downloads_.size() - 1, take = std::move(take)](
                                 const Fetched& fetched) { take(fetched.downloads[number]); });
}

void GpuReads::then(std::function<void()> action) {
    deliveries_.emplace_back(
        [action = std::move(action)](const Fetched& /*fetched*/) { action(); });
}

void GpuReads::launch() {
    for (Stream& stream : streams_) {
        stream.queue.launch();
    }
    temporaries_.clear();
}

GpuReads::Fetched GpuReads::fetch() {
    launch();
    Fetched fetched{.downloads = downloads_};
    for (const Stream& stream : streams_) {
        kernels::Executor executor = stream.queue.executor();
        if (are_captured_) {
            const c10::Device gpu(c10::kCUDA, static_cast<c10::DeviceIndex>(executor.cuda_device));
            executor = executor_for(gpu).value_or(executor);
        }
        fetched.of_queues.push_back(stream.queue.fetch(executor));
        if (stream.is_used) {
            fetched.streams.push_back(executor);
        }
    }
    if (are_captured_) {
        std::ranges::transform(downloads_, fetched.downloads.begin(), start_download);
    }
    return fetched;
}

void GpuReads::deliver(const Fetched& fetched) const {
    for (const auto& delivery : deliveries_) {
        delivery(fetched);
    }
}

void GpuReads::clear() {
    for (Stream& stream : streams_) {
        stream.queue.clear();
        stream.is_used = false;
    }
    downloads_.clear();
    deliveries_.clear();
}

std::size_t GpuReads::stream_of(const kernels::Executor& executor) {
    const auto known = std::ranges::find_if(streams_, [&](const Stream& stream) {
        return stream.queue.executor().shares_stream_with(executor);
    });
    if (known == streams_.end()) {
        streams_.push_back({Queue(executor)});
        return streams_.size() - 1;
    }
    known->is_used = true;
    return known - streams_.begin();
}

}  // namespace twinrun::probe
