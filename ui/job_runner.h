#pragma once

#include <QObject>
#include <atomic>
#include <mutex>
#include <thread>

#include "core/pipeline/observer.h"

namespace twinrun::ui {

/// Does the window's long work, one job at a time, off the GUI thread. Its signals arrive on the
/// GUI thread. Destroying it stops the job, and waits for the job to save its results so far.
class JobRunner final : public QObject {
    Q_OBJECT

public:
    /// Runs `work(observer)` on the worker thread, and then `take(result)` on the GUI thread. Do
    /// not call this while `is_busy()`.
    template <class Work, class Take>
    void start(Work work, Take take) {
        launch([work = std::move(work), take = std::move(take)](const Observer& observer) {
            return GuiCall([result = work(observer), take] { take(result); });
        });
    }

    void stop() { worker_.request_stop(); }
    [[nodiscard]] bool is_busy() const { return worker_.joinable(); }

signals:
    void progressed(const std::shared_ptr<const twinrun::Results>& results);
    void printed(const QString& lines);
    void stage_changed(const QString& stage);
    void share_done_changed(double share);
    void failed(const QString& message);

    /// Emitted last for every job, whether it succeeded, failed or was cancelled.
    void ended();

private:
    using GuiCall = std::function<void()>;
    using Job = std::function<GuiCall(const Observer&)>;

    void launch(Job job);
    GuiCall work(const Job& job, const std::stop_token& token);

    /// Drops the update if an earlier one is still queued, so that a slow window builds no backlog.
    void post_update(const std::function<GuiCall()>& make_update);

    void post_line(const QString& line);

    std::mutex mutex_;
    QStringList unshown_lines_;
    std::atomic<bool> update_is_queued_ = false;
    std::jthread worker_;
};

}  // namespace twinrun::ui
