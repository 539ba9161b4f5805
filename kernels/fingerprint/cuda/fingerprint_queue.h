#pragma once

#include <optional>
#include <vector>

#include "kernels/device/buffer.h"
#include "kernels/fingerprint/cuda/fingerprint_jobs.h"
#include "kernels/fingerprint/fingerprint.h"

namespace twinrun::kernels::cuda {

/// Takes fingerprints on one stream without waiting for it. Views are gathered into one launch, and
/// results stay on the device until they are fetched, so a training step waits once.
class FingerprintQueue {
public:
    /// Locates a result. It is valid until the queue is cleared.
    struct Ticket {
        std::size_t offset = 0;
        std::size_t pieces = 0;
        bool has_sketch = false;
        std::uint64_t launch = 0;
    };

    struct Request {
        StridedView view;
        bool wants_sketch = false;
        SecondHash second_hash = SecondHash::none;
        /// An earlier ticket for this view. Its result is reused unless a sample has changed.
        std::optional<Ticket> earlier;
    };

    struct Result {
        Fingerprint fingerprint;
        std::uint64_t second_hash = 0;
    };

    /// The results on the host, once the stream that fetched them has been waited for.
    struct Fetched {
        std::shared_ptr<void> pinned;

        Result operator[](const Ticket& ticket) const;
    };

    explicit FingerprintQueue(const Executor& executor);

    /// The view is read at the next `launch`, or sooner, and its memory must last until then.
    Ticket push(const Request& request);

    void launch();

    /// Starts copying what has been launched, on the stream of `executor`. For a queue that was
    /// captured in a graph, that is the stream which has just replayed it.
    [[nodiscard]] Fetched fetch(const Executor& executor) const;

    /// Frees the space of all results for reuse, which invalidates every ticket.
    void clear() { used_bytes_ = 0; }

    [[nodiscard]] const Executor& executor() const { return executor_; }

private:
    Ticket reserve(std::size_t pieces, bool has_sketch);
    [[nodiscard]] JobResult* place_of(const Ticket& ticket, std::size_t piece) const;
    int share_out_blocks();

    Executor executor_;
    std::shared_ptr<void> block_totals_;
    std::shared_ptr<void> finished_blocks_;
    std::vector<std::shared_ptr<void>> pages_;
    std::size_t used_bytes_ = 0;

    FingerprintJobs waiting_{};
    int waiting_jobs_ = 0;
    int waiting_dimensions_ = 0;
    std::uint64_t launches_ = 0;
};

}  // namespace twinrun::kernels::cuda
