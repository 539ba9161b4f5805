#include "core/probe/read/gpu_reader.h"

#include <bit>

#include "core/base/checksum.h"
#include "core/base/error.h"
#include "core/probe/read/devices.h"
#include "core/probe/read/memory_watch.h"
#include "core/probe/read/snapshot.h"
#include "kernels/device/cuda/runtime.h"

namespace twinrun::probe {
namespace {

using kernels::cuda::SecondHash;
using Queue = GpuReads::Queue;

SecondHash second_hash_for(Also also) {
    if (also == Also::nothing) {
        return SecondHash::none;
    }
    return also == Also::signs ? SecondHash::signs : SecondHash::unordered;
}

kernels::StridedView start_of_storage(const at::Tensor& tensor) {
    constexpr std::size_t bytes = 4096;
    const c10::Storage& storage = tensor.storage();
    return kernels::contiguous_view(storage.data(), kernels::ElementType::uint8,
                                    static_cast<std::int64_t>(std::min(storage.nbytes(), bytes)));
}

}  // namespace

void GpuReader::read(const kernels::Executor& executor, const at::Tensor& tensor,
                     BufferState& buffer, ReadRequest request,
                     const std::shared_ptr<Reading>& reading) {
    GpuReads& reads = reads_on(executor);
    reading->is_on_gpu = true;
    reading->is_captured = &reads != &of_step_;
    if (reading->is_captured) {
        buffer.is_in_a_graph = true;
        reading->operand.buffer_is_new = false;  // Otherwise each replay would count it as new.
    }
    if (reading->unwritten_since && buffer.unwritten) {
        check_allocation(executor, tensor, *buffer.unwritten, reading);
    }

    const at::Tensor copy = walkable_copy(tensor);
    Queue::Request job{
        view_of(copy.defined() ? copy : tensor),
        request.is_sketched || (sketches_layers_ && makers_of_layers_.contains(request.producer)),
        second_hash_for(request.also)};
    // Each queue keeps its own hashes, so that none reads a result which another has yet to write.
    const std::uint64_t place =
        fold(fold(digest_of_view(job.view), 2 * epoch_ + (reading->is_captured ? 1 : 0)),
             std::bit_cast<std::uintptr_t>(executor.cuda_stream));
    auto& kept = buffer.gpu_hashes;
    const auto known = std::ranges::find(kept, place, &BufferState::GpuHash::place);
    if (known != kept.end()) {
        job.earlier = known->ticket;
        reading->has_kept_hash = true;
        if (job.wants_sketch && known->producer != 0) {
            makers_of_layers_.insert(known->producer);
        }
    }

    const std::uint64_t form_of_signs = form_of(at::kBool, tensor.sizes());
    const auto take = [=, type = job.view.type](const Queue::Result& result) {
        reading->fill_in(result.fingerprint, type);
        reading->second_hash = request.also == Also::signs ? fold(form_of_signs, result.second_hash)
                                                           : result.second_hash;
    };
    const c10::Storage& storage = tensor.storage();
    unread_.push_back(storage.unsafeGetStorageImpl());
    if (request.use == Use::layer && job.earlier && !reading->is_captured &&
        lets_checks_wait(known->producer)) {
        waiting_checks_.push_back(
            {storage.getWeakStorageImpl(), storage.data(), executor, job, known->producer});
        if (job.earlier->has_sketch || !job.wants_sketch) {
            waiting_checks_.back().take = take;
            return;
        }
    }
    const Queue::Ticket ticket = reads.fingerprint(executor, job, take);
    if (copy.defined()) {
        reads.keep_until_launch(copy);
    } else if (known != kept.end()) {
        known->ticket = ticket.has_sketch ? ticket : known->ticket;
    } else if (may_keep_hash(buffer, tensor)) {
        kept.resize(kept.size() % most_kept_views);
        kept.push_back({place, ticket, request.producer});
    }
}

void GpuReader::sample_allocation(const kernels::Executor& executor, const at::Tensor& tensor,
                                  BufferState::Allocation& allocation) {
    const auto sample = allocation.gpu_sample = std::make_shared<BufferState::GpuSample>();
    reads_on(executor).fingerprint(
        executor, {start_of_storage(tensor)},
        [sample](const Queue::Result& result) { *sample = {result.fingerprint.hash}; });
}

void GpuReader::check_allocation(const kernels::Executor& executor, const at::Tensor& tensor,
                                 const BufferState::Allocation& allocation,
                                 const std::shared_ptr<Reading>& reading) {
    const auto sample = allocation.gpu_sample;
    if (!sample) {
        return;
    }
    GpuReads& reads = reads_of(*reading);
    if (!allocation.is_partly_written) {
        reads.fingerprint(executor, {start_of_storage(tensor)}, [sample](const Queue::Result& now) {
            sample->has_changed |= now.fingerprint.hash != sample->hash;
        });
    }
    reads.then([sample, reading] { reading->was_filled_outside_ops = sample->has_changed; });
}

GpuReads& GpuReader::reads_on(const kernels::Executor& executor) {
    if (!kernels::cuda::is_capturing(executor)) {
        return of_step_;
    }
    if (!of_graph_) {
        throw Error(
            "This program captures a CUDA graph whose replays twinrun cannot follow; capture it "
            "with torch.cuda.graph or, in C++, with probe::Graph.");
    }
    return *of_graph_;
}

bool GpuReader::lets_checks_wait(std::uint64_t producer) const {
    // With a second stream, the program could overwrite the tensor there before the check runs.
    return of_step_.streams_seen() == 1 && !makers_of_brief_layers_.contains(producer);
}

void GpuReader::queue_waiting_checks(bool skips_all) {
    for (WaitingCheck& check : std::exchange(waiting_checks_, {})) {
        const auto now =
            executor_for({c10::kCUDA, static_cast<c10::DeviceIndex>(check.executor.cuda_device)});
        const bool is_too_late = skips_all || check.storage.expired() ||
                                 check.storage._unsafe_get_target()->data() != check.memory ||
                                 !now || !now->shares_stream_with(check.executor);
        if (is_too_late) {
            makers_of_brief_layers_.insert(check.producer);
        }
        if (check.take && is_too_late) {
            has_skipped_a_check_ = true;
            of_step_.take_again(check.executor, check.request.earlier.value_or(Queue::Ticket()),
                                std::move(check.take));
        } else if (check.take) {
            of_step_.fingerprint(check.executor, check.request, std::move(check.take));
        }
    }
}

void GpuReader::launch() {
    queue_waiting_checks(false);
    launch_all_but_checks();
    unread_.clear();
}

void GpuReader::launch_all_but_checks() {
    of_step_.launch();
    if (of_graph_) {
        of_graph_->launch();
    }
}

bool GpuReader::has_yet_to_read(const at::Tensor& tensor) const {
    // A sparse tensor, which has no storage of its own, was read through that of its values.
    return tensor.defined() &&
           (!tensor.has_storage() ||
            std::ranges::count(unread_, tensor.storage().unsafeGetStorageImpl()) > 0);
}

void GpuReader::begin_capture() {
    queue_waiting_checks(true);  // The stream may be capturing already.
    launch();
    forget_hashes();
    of_graph_ = std::make_shared<GpuReads>(true);
}

std::shared_ptr<GpuReads> GpuReader::end_capture() {
    forget_hashes();
    return std::exchange(of_graph_, nullptr);
}

GraphReplay GpuReader::fetch_replay(const std::shared_ptr<GpuReads>& reads) {
    GraphReplay replay{reads, reads->fetch()};
    wait_later_for(replay.fetched.streams);
    of_replays_.push_back(replay.fetched);
    return replay;
}

void GpuReader::finish_step() {
    launch();
    const GpuReads::Fetched fetched = of_step_.fetch();
    wait_later_for(fetched.streams);
    for (const kernels::Executor& stream : std::exchange(streams_to_wait_for_, {})) {
        kernels::cuda::synchronize(stream);
    }
    of_step_.deliver(fetched);
    of_step_.clear();
    of_replays_.clear();
}

void GpuReader::wait_later_for(const std::vector<kernels::Executor>& streams) {
    for (const kernels::Executor& stream : streams) {
        if (std::ranges::none_of(streams_to_wait_for_, [&](const kernels::Executor& known) {
                return known.shares_stream_with(stream);
            })) {
            streams_to_wait_for_.push_back(stream);
        }
    }
}

}  // namespace twinrun::probe
