#pragma once

// Streams, events and graphs. Work runs as late as CUDA's rules allow: when the host waits for it,
// or when other work that depends on it has to run.

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "tests/simulated_gpu/machine.h"

namespace twinrun::simulated {

struct Stream;

/// Work is passed the stream that it runs on, which for a graph is known only at launch.
using Work = std::function<void(Stream&)>;
using Graph = std::vector<Work>;

/// For each stream, how many pieces of its work come before some point.
using Clock = std::map<Stream*, std::uint64_t>;

struct Capture {
    std::uint64_t id;
    cudaStreamCaptureMode mode;
    Stream* origin;
    std::unique_ptr<Graph> graph = std::make_unique<Graph>();
    bool is_invalidated = false;
    bool is_over = false;
};

struct Stream {
    int device = 0;
    std::deque<Work> waiting;
    std::uint64_t started = 0;
    Clock clock;
    std::shared_ptr<Capture> capture;
    Clock clock_in_capture;
};

struct Event {
    Clock clock;
    std::shared_ptr<Capture> capture;
    std::chrono::steady_clock::time_point time;
};

cudaStream_t create_stream();

/// The null handle stands for the current device's default stream.
Stream& stream_of(cudaStream_t handle);

/// Queues the work, or adds it to the graph that the stream is capturing.
void enqueue(Stream& stream, Work work);

/// Runs what is queued. The host is not told, so copies to its memory do not arrive yet.
void catch_up(Stream& stream);

void record(Event& event, Stream& stream);
void make_wait(Stream& stream, const Event& event);

// These make the host wait, which runs the queued work and delivers its copies.
void wait_for(Stream& stream);
void wait_for(const Event& event);
void wait_for_device();

/// Work is never done when the host first asks, and always when it asks again.
bool is_done(const Clock& clock);

void begin_capture(Stream& stream, cudaStreamCaptureMode mode);
std::unique_ptr<Graph> end_capture(Stream& stream);
void launch_graph(const Graph& graph, Stream& stream);
cudaStreamCaptureStatus capture_status(const Stream& stream);

/// Returns the calling thread's capture mode.
cudaStreamCaptureMode& capture_mode();

/// Call this before allocating or waiting. During a capture it throws, and invalidates the capture.
void forbid_during_capture();

}  // namespace twinrun::simulated
