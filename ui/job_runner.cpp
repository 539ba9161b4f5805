#include "ui/job_runner.h"

#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

// These limits keep a run that floods its output from blocking the window.
constexpr std::size_t longest_line = 1000;
constexpr qsizetype most_lines_at_once = 500;

}  // namespace

void JobRunner::launch(Job job) {
    worker_ = std::jthread([this, job = std::move(job)](const std::stop_token& token) {
        QMetaObject::invokeMethod(this, [this, finish = work(job, token)] {
            worker_.join();
            finish();
            emit ended();
        });
    });
}

JobRunner::GuiCall JobRunner::work(const Job& job, const std::stop_token& token) {
    const auto on_progress = [this](const Results& now) {
        post_update([&] {
            return [this, copy = std::make_shared<const Results>(now)] { emit progressed(copy); };
        });
    };
    const auto on_share_done = [this](double share) {
        post_update([&] { return [this, share] { emit share_done_changed(share); }; });
    };
    try {
        return job({.on_progress = on_progress,
                    .on_output =
                        [this](std::size_t run, const std::string& line) {
                            post_line(to_qt(run_label(run) + "| " + line.substr(0, longest_line)));
                        },
                    .on_stage =
                        [this](const std::string& stage) {
                            post_line(to_qt(stage));
                            QMetaObject::invokeMethod(
                                this, [this, stage] { emit stage_changed(to_qt(stage)); });
                        },
                    .on_share_done = on_share_done,
                    .should_stop = [token] { return token.stop_requested(); }});
    } catch (const Stopped&) {
        return [] {};
    } catch (const std::exception& error) {
        return [this, message = to_qt(message_of(error))] { emit failed(message); };
    }
}

void JobRunner::post_update(const std::function<GuiCall()>& make_update) {
    if (!update_is_queued_.exchange(true)) {
        QMetaObject::invokeMethod(this, [this, update = make_update()] {
            update();
            update_is_queued_ = false;
        });
    }
}

void JobRunner::post_line(const QString& line) {
    const std::scoped_lock lock(mutex_);
    if (unshown_lines_.isEmpty()) {
        QMetaObject::invokeMethod(this, [this] {
            std::unique_lock taking(mutex_);
            const QStringList lines = std::exchange(unshown_lines_, {});
            taking.unlock();
            emit printed(lines.join('\n'));
        });
    } else if (unshown_lines_.size() == most_lines_at_once) {
        unshown_lines_.removeFirst();
    }
    unshown_lines_ << line;
}

}  // namespace twinrun::ui
