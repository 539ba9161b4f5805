#pragma once

#include <ATen/core/Tensor.h>

#include <deque>
#include <functional>

#include "kernels/fingerprint/cuda/fingerprint_queue.h"

namespace twinrun::probe {

/// What the probe has asked GPUs for, and what is to be done with each answer. Nothing here waits.
///
/// It holds either one step's reads, or those that were captured in one CUDA graph. A graph's are
/// fetched after each replay, and can be delivered again and again.
class GpuReads {
public:
    using Queue = kernels::cuda::FingerprintQueue;
    using TakeFingerprint = std::function<void(const Queue::Result&)>;
    using TakeTensor = std::function<void(const at::Tensor& on_host)>;

    /// The answers, once `streams` have been waited for.
    struct Fetched {
        std::vector<Queue::Fetched> of_queues;
        std::vector<at::Tensor> downloads;
        std::vector<kernels::Executor> streams;
    };

    explicit GpuReads(bool are_captured) : are_captured_(are_captured) {}

    Queue::Ticket fingerprint(const kernels::Executor& executor, const Queue::Request& request,
                              TakeFingerprint take);

    /// Also calls `take` with a fingerprint that was requested earlier on that stream.
    void take_again(const kernels::Executor& executor, Queue::Ticket ticket, TakeFingerprint take);

    /// Copies the tensor's values to the host, as they are at this point of its stream.
    void download(const kernels::Executor& executor, const at::Tensor& tensor, TakeTensor take);

    /// Runs `action` once all earlier requests have been delivered.
    void then(std::function<void()> action);

    /// Keeps a temporary of the probe's own alive until its fingerprint has been launched.
    void keep_until_launch(at::Tensor tensor) { temporaries_.push_back(std::move(tensor)); }

    /// Launches the fingerprints that have gathered.
    void launch();

    /// Starts the copies to the host. For a graph, on the stream that has just replayed it.
    [[nodiscard]] Fetched fetch();

    void deliver(const Fetched& fetched) const;

    /// Counts the streams of all steps so far.
    [[nodiscard]] std::size_t streams_seen() const { return streams_.size(); }

    /// Prepares for the next step, and keeps the queues' memory.
    void clear();

private:
    struct Stream {
        Queue queue;
        bool is_used = true;
    };

    std::size_t stream_of(const kernels::Executor& executor);

    bool are_captured_;
    std::deque<Stream> streams_;
    /// On the host or, if they are captured, on the device.
    std::vector<at::Tensor> downloads_;
    std::vector<at::Tensor> temporaries_;
    std::vector<std::function<void(const Fetched&)>> deliveries_;
};

}  // namespace twinrun::probe
