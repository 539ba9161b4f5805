#include "ui/job_runner.h"

#include "ui/qt_text.h"

namespace twinrun::ui {

JobRunner::~JobRunner() {
    stop();
}

void JobRunner::launch(Job job) {
    stop_asked_ = false;
    worker_ = std::jthread([this, job = std::move(job)] {
        QMetaObject::invokeMethod(this, [this, ending = work(job)] {
            worker_.join();
            ending();
            emit ended();
        });
    });
}

JobRunner::Ending JobRunner::work(const Job& job) {
    const auto on_progress = [this](const Results& now) {
        post_update([&] {
            return [this, copy = std::make_shared<const Results>(now)] { emit progressed(copy); };
        });
    };
    const auto on_share_done = [this](double share) {
        post_update([&] { return [this, share] { emit advanced(share); }; });
    };
    try {
        return job({.on_progress = on_progress,
                    .on_share_done = on_share_done,
                    .should_stop = [this] { return stop_asked_.load(); }});
    } catch (const Stopped&) {
        return [] {};
    } catch (const std::exception& error) {
        return [this, message = to_qt(error.what())] { emit failed(message); };
    }
}

void JobRunner::post_update(const std::function<Ending()>& make_update) {
    if (!update_is_queued_.exchange(true)) {
        QMetaObject::invokeMethod(this, [this, update = make_update()] {
            update();
            update_is_queued_ = false;
        });
    }
}

}  // namespace twinrun::ui
