#include "core/probe/probe.h"

#include <c10/util/ScopeExit.h>

#include <atomic>
#include <bit>
#include <cstdlib>

#include "core/probe/record/recorder.h"
#include "core/probe/record/run_settings.h"
#include "core/probe/tap/recording_pause.h"
#include "core/probe/tap/tap.h"

namespace twinrun::probe {
namespace {

/// What the free functions record into.
struct Active {
    explicit Active(const ProbeSettings& settings) : recorder(settings) {}

    Recorder recorder;
    StateLister list_state = [] { return std::vector<StateTensor>(); };
    std::atomic<bool> has_found_state = false;
    /// While a graph is captured: whether a step has ended in it.
    std::optional<bool> captures_end_of_step;
};

std::atomic<Active*> active = nullptr;

void if_recording(const auto& use) {
    if (Active* const current = active) {
        use(*current);
    }
}

GraphId graph_id(const Graph* graph) {
    return static_cast<GraphId>(std::bit_cast<std::uintptr_t>(graph));
}

ScopedValue<Position> enter(Symbol module, const std::source_location& where, bool in_optimizer) {
    const Symbol source(where.file_name() + (":" + std::to_string(where.line())));
    return {thread_position(), {{module, source}, in_optimizer}};
}

}  // namespace

struct Recording::Parts {
    std::unique_ptr<Active> recording;
    std::optional<Tap> tap;
};

Recording::Recording(c10::Device device)
    : Recording(ProbeSettings::of_this_process(), {}, device) {}

Recording::Recording(const ProbeSettings& settings, RunInfo info, c10::Device device)
    : parts_(std::make_unique<Parts>()) {
    if (active != nullptr) {
        throw Error("This process is already being recorded.");
    }
    if (!settings.journal.empty()) {
        parts_->recording = std::make_unique<Active>(settings);
        parts_->recording->recorder.open(settings.journal,
                                         with_probe_settings(std::move(info), settings, device));
    }
    parts_->tap.emplace(settings, parts_->recording ? &parts_->recording->recorder : nullptr);
    active = parts_->recording.get();
}

Recording::~Recording() {
    if (parts_->recording) {
        active = nullptr;
    }
}

void Recording::finish() {
    parts_->tap.reset();
    if (const auto recording = std::move(parts_->recording)) {
        active = nullptr;
        recording->recorder.finish({});
    }
}

void watch_state(StateLister lister) {
    if_recording([&](Active& now) { now.list_state = std::move(lister); });
}

void section(std::string_view name, const std::function<void()>& body, std::source_location where) {
    const auto scope = enter(Symbol(name), where, thread_position().in_optimizer);
    body();
}

at::Tensor layer(std::string_view name, const std::function<at::Tensor()>& forward,
                 std::source_location where) {
    Active* const current = active;
    if (current == nullptr) {
        return forward();
    }
    OpenStep& step = current->recorder.step;
    step.sites.end_setup();
    step.sites.train_on_this_thread();
    if (!current->has_found_state.exchange(true)) {
        record_found_state(step, current->list_state());
    }
    const Symbol module(name);
    const LayerName call = count_call(step, {LayerName(module)});
    const auto scope = enter(module, where, thread_position().in_optimizer);
    at::Tensor output = forward();
    if (!call.empty() && output.defined()) {
        record_layer(step, {call, Role::output}, output);
        watch_gradient(output, [call](const at::Tensor& gradient) {
            if_recording([&](Active& now) {
                record_layer(now.recorder.step, {call, Role::output_gradient}, gradient);
            });
        });
    }
    return output;
}

void loss(std::string_view name, const at::Tensor& value) {
    if (value.numel() != 1) {
        throw Error("The loss '" + std::string(name) + "' must be a single number.");
    }
    if_recording([&](Active& now) {
        record_layer(now.recorder.step, {LayerName(Symbol(name)), Role::loss}, value);
    });
}

void optimizer_step(const std::function<void()>& update, std::source_location where) {
    if_recording([](Active& now) { record_gradients(now.recorder.step, now.list_state()); });
    {
        const auto scope = enter(Symbol(), where, true);
        update();
    }
    end_step();
}

void end_step() {
    if_recording([](Active& now) {
        if (now.captures_end_of_step) {
            now.captures_end_of_step = true;
            return;
        }
        now.has_found_state = false;
        if (const auto state = now.list_state(); now.recorder.end_step(state)) {
            now.recorder.finish(state);
            static_cast<void>(std::fflush(nullptr));
            std::_Exit(0);  // Other threads may be running, so nothing is destroyed under them.
        }
    });
}

Graph::~Graph() {
    if_recording([this](Active& now) { now.recorder.graphs.forget(graph_id(this)); });
}

void Graph::capture(const std::function<void()>& capture) {
    Active* const current = active;
    if (current == nullptr) {
        capture();
        return;
    }
    current->recorder.graphs.begin_capture();
    current->captures_end_of_step = false;
    const auto end =
        c10::make_scope_exit([&, had_found = current->has_found_state.exchange(false)] {
            ends_step_ = std::exchange(current->captures_end_of_step, {}) == true;
            current->has_found_state = had_found;
            current->recorder.graphs.end_capture(graph_id(this));
        });
    capture();
}

void Graph::replay(const std::function<void()>& replay) const {
    if_recording([this](Active& now) { now.recorder.graphs.begin_replay(graph_id(this)); });
    {
        const RecordingPause preparations;
        replay();
    }
    if_recording([this](Active& now) { now.recorder.graphs.end_replay(graph_id(this)); });
    if (ends_step_) {
        end_step();
    }
}

}  // namespace twinrun::probe
