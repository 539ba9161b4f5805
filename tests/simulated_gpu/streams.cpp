#include "tests/simulated_gpu/streams.h"

#include <algorithm>
#include <array>
#include <set>
#include <thread>

#include "tests/simulated_gpu/copies.h"

namespace twinrun::simulated {
namespace {

struct Streams {
    std::deque<Stream> all{{.device = 0}, {.device = 1}};  ///< The default streams come first.
    /// The captures that are under way, and the thread that began each.
    std::map<std::shared_ptr<Capture>, std::thread::id> captures;
    std::uint64_t captures_begun = 0;
    std::set<Clock> asked_about;
    Clock known_to_host;
};

Streams& streams() {
    static Streams& only = *new Streams;
    return only;
}

void merge(Clock& into, const Clock& other) {
    for (const auto& [stream, count] : other) {
        into[stream] = std::max(into[stream], count);
    }
}

void run_until(const Clock& clock) {
    for (const auto& [stream, count] : clock) {
        while (stream->started < count) {
            const Work work = std::move(stream->waiting.front());
            stream->waiting.pop_front();
            ++stream->started;
            work(*stream);
        }
    }
}

void tell_the_host(const Clock& clock) {
    run_until(clock);
    deliver_copies(clock);
    merge(streams().known_to_host, clock);
    if (machine().sticky_error != cudaSuccess) {
        throw Failure{machine().sticky_error};
    }
}

void wait_until(const Clock& clock) {
    forbid_during_capture();
    ++machine().counts.waits;
    tell_the_host(clock);
}

[[noreturn]] void ruin(Capture& capture, cudaError_t status) {
    capture.is_invalidated = true;
    throw Failure{status};
}

}  // namespace

cudaStream_t create_stream() {
    return reinterpret_cast<cudaStream_t>(&streams().all.emplace_back(current_device()));
}

Stream& stream_of(cudaStream_t handle) {
    const bool is_default =
        handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread;
    return is_default ? streams().all[current_device()] : *reinterpret_cast<Stream*>(handle);
}

void enqueue(Stream& stream, Work work) {
    if (!stream.capture) {
        stream.waiting.push_back(std::move(work));
        ++stream.clock[&stream];
    } else if (stream.capture->is_invalidated) {
        throw Failure{cudaErrorStreamCaptureInvalidated};
    } else {
        stream.capture->graph->push_back(std::move(work));
        ++stream.clock_in_capture[&stream];
    }
}

void catch_up(Stream& stream) {
    run_until({{&stream, stream.clock[&stream]}});
}

void record(Event& event, Stream& stream) {
    event = {stream.capture ? stream.clock_in_capture : stream.clock, stream.capture,
             std::chrono::steady_clock::now()};
}

void make_wait(Stream& stream, const Event& event) {
    if (event.capture && !event.capture->is_over) {
        stream.capture = event.capture;
        merge(stream.clock_in_capture, event.clock);
    } else if (event.capture) {
        throw Failure{cudaErrorInvalidValue};
    } else if (!stream.capture) {
        enqueue(stream, [clock = event.clock](Stream& /*own*/) { run_until(clock); });
        merge(stream.clock, event.clock);
    } else if (!event.clock.empty()) {
        ruin(*stream.capture, cudaErrorStreamCaptureIsolation);
    }
}

void wait_for(Stream& stream) {
    if (stream.capture) {
        ruin(*stream.capture, cudaErrorStreamCaptureUnsupported);
    }
    wait_until(stream.clock);
}

void wait_for(const Event& event) {
    if (event.capture) {
        ruin(*event.capture, cudaErrorCapturedEvent);
    }
    wait_until(event.clock);
}

void wait_for_device() {
    Clock clock;
    for (const Stream& stream : streams().all) {
        if (stream.device == current_device() && stream.capture) {
            ruin(*stream.capture, cudaErrorStreamCaptureUnsupported);
        }
        if (stream.device == current_device()) {
            merge(clock, stream.clock);
        }
    }
    wait_until(clock);
}

bool is_done(const Clock& clock) {
    forbid_during_capture();
    const bool is_known = std::ranges::all_of(clock, [](const auto& entry) {
        return streams().known_to_host[entry.first] >= entry.second;
    });
    if (streams().asked_about.erase(clock) == 0 && !is_known) {
        streams().asked_about.insert(clock);
        return false;
    }
    tell_the_host(clock);
    return true;
}

void begin_capture(Stream& stream, cudaStreamCaptureMode mode) {
    if (stream.capture || &stream == &streams().all[stream.device]) {
        throw Failure{cudaErrorStreamCaptureUnsupported};
    }
    stream.capture = std::make_shared<Capture>(++streams().captures_begun, mode, &stream);
    streams().captures[stream.capture] = std::this_thread::get_id();
}

std::unique_ptr<Graph> end_capture(Stream& stream) {
    const std::shared_ptr<Capture> capture = stream.capture;
    if (!capture || capture->origin != &stream) {
        throw Failure{cudaErrorStreamCaptureUnmatched};
    }
    Clock joined = stream.clock_in_capture;
    bool has_unjoined_work = false;
    for (Stream& member : streams().all) {
        if (member.capture == capture) {
            has_unjoined_work |= member.clock_in_capture[&member] > joined[&member];
            member.capture.reset();
            member.clock_in_capture.clear();
        }
    }
    capture->is_over = true;
    streams().captures.erase(capture);
    if (capture->is_invalidated || has_unjoined_work) {
        throw Failure{capture->is_invalidated ? cudaErrorStreamCaptureInvalidated
                                              : cudaErrorStreamCaptureUnjoined};
    }
    return std::move(capture->graph);
}

void launch_graph(const Graph& graph, Stream& stream) {
    for (const Work& work : graph) {
        enqueue(stream, work);
    }
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
    if (!stream.capture) {
        return cudaStreamCaptureStatusNone;
    }
    return stream.capture->is_invalidated ? cudaStreamCaptureStatusInvalidated
                                          : cudaStreamCaptureStatusActive;
}

cudaStreamCaptureMode& capture_mode() {
    thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    return mode;
}

void forbid_during_capture() {
    for (const auto& [capture, thread] : streams().captures) {
        const bool concerns_this_thread = thread == std::this_thread::get_id()
                                              ? capture->mode != cudaStreamCaptureModeRelaxed
                                              : capture->mode == cudaStreamCaptureModeGlobal &&
                                                    capture_mode() == cudaStreamCaptureModeGlobal;
        if (concerns_this_thread && capture_mode() != cudaStreamCaptureModeRelaxed) {
            ruin(*capture, cudaErrorStreamCaptureUnsupported);
        }
    }
}

}  // namespace twinrun::simulated
