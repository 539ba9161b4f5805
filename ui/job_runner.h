#pragma once

#include <QObject>
#include <atomic>
#include <mutex>
#include <thread>

#include "core/store/observer.h"

namespace twinrun::ui {

/// Does the window's long work, one job at a time, off the GUI thread. Its signals arrive on the
/// GUI thread. Destroying it stops the job, and waits while that saves what it has.
class JobRunner final : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    ~JobRunner() override;
    JobRunner(const JobRunner&) = delete;
    JobRunner& operator=(const JobRunner&) = delete;

    /// Runs `work(observer)`, and then `take` on the GUI thread with what it returned. Not while
    /// it is busy.
    template <class Work, class Take>
    void start(Work work, Take take) {
        launch([work = std::move(work), take = std::move(take)](const Observer& observer) {
            return Ending([result = work(observer), take] { take(result); });
        });
    }

    void stop() { stop_asked_ = true; }
    [[nodiscard]] bool is_busy() const { return worker_.joinable(); }

signals:
    void progressed(const std::shared_ptr<const twinrun::Results>& results);
    void printed(const QString& lines);
    void turned_to(const QString& stage);
    void advanced(double share);
    void failed(const QString& message);

    /// After the result was taken, the job failed or it was cancelled.
    void ended();

private:
    using Ending = std::function<void()>;
    using Job = std::function<Ending(const Observer&)>;

    void launch(Job job);
    Ending work(const Job& job);

    /// A window that is slow to draw skips updates, and does not queue them.
    void post_update(const std::function<Ending()>& make_update);

    void post_line(const QString& line);

    std::mutex mutex_;
    QStringList unshown_lines_;
    std::atomic<bool> stop_asked_ = false;
    std::atomic<bool> update_is_queued_ = false;
    std::jthread worker_;
};

}  // namespace twinrun::ui
