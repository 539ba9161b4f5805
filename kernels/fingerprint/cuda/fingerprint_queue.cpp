#include "kernels/fingerprint/cuda/fingerprint_queue.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "kernels/device/cuda/runtime.h"
#include "kernels/fingerprint/cuda/view_pieces.h"

namespace twinrun::kernels::cuda {
namespace {

constexpr std::size_t page_bytes = std::size_t{512} << 10;
constexpr std::size_t counter_bytes = FingerprintJobs::most_jobs * sizeof(std::uint32_t);

std::size_t bytes_of_result(bool has_sketch) {
    return has_sketch ? sizeof(JobResult) : sizeof(JobHashes);
}

}  // namespace

FingerprintQueue::Result FingerprintQueue::Fetched::operator[](const Ticket& ticket) const {
    const std::size_t size = bytes_of_result(ticket.has_sketch);
    Result total;
    for (std::size_t piece = 0; piece < ticket.pieces; ++piece) {
        JobResult part{};
        std::memcpy(&part,
                    static_cast<const std::byte*>(pinned.get()) + ticket.offset + piece * size,
                    size);
        total.fingerprint +=
            {part.hashes.hash,           part.counts.nan_count, part.counts.infinity_count,
             part.counts.sum_of_squares, part.sketch,           part.hashes.largest_magnitude};
        total.second_hash += part.hashes.second_hash;
    }
    return total;
}

FingerprintQueue::FingerprintQueue(const Executor& executor)
    : executor_(executor),
      block_totals_(
          lasting_memory(executor.cuda_device, FingerprintJobs::most_blocks * sizeof(JobResult))),
      finished_blocks_(lasting_memory(executor.cuda_device, counter_bytes)) {
    waiting_.block_totals = static_cast<JobResult*>(block_totals_.get());
    waiting_.finished_blocks = static_cast<std::uint32_t*>(finished_blocks_.get());
    fill_with_zeros(executor, waiting_.finished_blocks, counter_bytes);
}

FingerprintQueue::Ticket FingerprintQueue::push(const Request& request) {
    std::optional<Ticket> earlier = request.earlier;
    if (request.second_hash != SecondHash::none ||
        (earlier && request.wants_sketch && !earlier->has_sketch)) {
        earlier.reset();
    }
    if (earlier && earlier->launch == launches_) {
        return *earlier;  // The earlier request is not launched yet, so it serves both.
    }
    const std::vector<ViewPiece> pieces = pieces_of(request.view);
    Ticket ticket = reserve(pieces.size(), request.wants_sketch);
    for (std::size_t number = 0; number < pieces.size(); ++number) {
        const ViewPiece& piece = pieces[number];
        if (waiting_jobs_ == FingerprintJobs::most_jobs ||
            waiting_dimensions_ + piece.job.rank > FingerprintJobs::most_dimensions) {
            launch();
        }
        FingerprintJob& job = waiting_.jobs[waiting_jobs_++] = piece.job;
        job.result = place_of(ticket, number);
        job.earlier = earlier ? place_of(*earlier, number) : nullptr;
        job.has_sketch = request.wants_sketch;
        job.second_hash = request.second_hash;
        job.first_dimension = static_cast<std::uint8_t>(waiting_dimensions_);
        std::copy_n(piece.dimensions.begin(), job.rank, &waiting_.dimensions[waiting_dimensions_]);
        waiting_dimensions_ += job.rank;
    }
    ticket.launch = launches_;
    return ticket;
}

void FingerprintQueue::launch() {
    if (waiting_jobs_ == 0) {
        return;
    }
    const int blocks = share_out_blocks();
    const auto jobs = std::span(waiting_.jobs).first(std::exchange(waiting_jobs_, 0));
    waiting_dimensions_ = 0;
    ++launches_;
    if (std::ranges::any_of(jobs, &FingerprintJob::has_sketch)) {
        cuda::launch(executor_, TakeSketches{waiting_}, blocks, FingerprintJobs::most_threads);
    } else {
        cuda::launch(executor_, TakeHashes{waiting_}, blocks, FingerprintJobs::most_threads);
    }
    std::ranges::fill(jobs, FingerprintJob{});
}

FingerprintQueue::Fetched FingerprintQueue::fetch(const Executor& executor) const {
    Fetched fetched{used_bytes_ > 0 ? executor.allocator->pinned(used_bytes_) : nullptr};
    for (std::size_t done = 0; done < used_bytes_; done += page_bytes) {
        download(executor, static_cast<std::byte*>(fetched.pinned.get()) + done,
                 pages_[done / page_bytes].get(), std::min(page_bytes, used_bytes_ - done));
    }
    return fetched;
}

FingerprintQueue::Ticket FingerprintQueue::reserve(std::size_t pieces, bool has_sketch) {
    const std::size_t size = pieces * bytes_of_result(has_sketch);
    if (size > page_bytes) {
        throw std::length_error("A tensor has more elements than the fingerprint can walk.");
    }
    if (const std::size_t left = page_bytes - used_bytes_ % page_bytes; size > left) {
        used_bytes_ += left;
    }
    if (used_bytes_ + size > pages_.size() * page_bytes) {
        pages_.push_back(lasting_memory(executor_.cuda_device, page_bytes));
    }
    return {std::exchange(used_bytes_, used_bytes_ + size), pieces, has_sketch};
}

JobResult* FingerprintQueue::place_of(const Ticket& ticket, std::size_t piece) const {
    auto* const page = static_cast<std::byte*>(pages_[ticket.offset / page_bytes].get());
    return reinterpret_cast<JobResult*>(page + ticket.offset % page_bytes +
                                        piece * bytes_of_result(ticket.has_sketch));
}

/// Gives each job its blocks, and returns their total.
int FingerprintQueue::share_out_blocks() {
    // Give each thread enough loads to be worth starting, and a job no more blocks than it takes to
    // fill the GPU.
    constexpr std::int64_t loads_a_block = std::int64_t{8} * FingerprintJobs::most_threads;
    const std::int64_t filling =
        std::int64_t{8} * find_devices().gpus.at(executor_.cuda_device).multiprocessors;
    const auto wanted = [&](const FingerprintJob& job) {
        return std::min(ceil_div(job.loads, loads_a_block), filling);
    };
    const auto jobs = std::span(waiting_.jobs).first(waiting_jobs_);
    std::int64_t all_wanted = 0;
    for (const FingerprintJob& job : jobs) {
        all_wanted += wanted(job);
    }
    constexpr std::int64_t to_share = FingerprintJobs::most_blocks - FingerprintJobs::most_jobs;
    std::int64_t blocks = 0;
    for (FingerprintJob& job : jobs) {
        blocks += ceil_div(wanted(job) * to_share, std::max(all_wanted, to_share));
        job.end_block = static_cast<std::uint16_t>(blocks);
    }
    return static_cast<int>(blocks);
}

}  // namespace twinrun::kernels::cuda
