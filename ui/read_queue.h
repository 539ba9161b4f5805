#pragma once

#include <QObject>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace twinrun::ui {

/// Reads off the GUI thread, so that scrubbing never waits on the disk. Only the latest request for
/// each subject counts: earlier ones are skipped, or their answers are dropped.
class ReadQueue final : public QObject {
    Q_OBJECT

public:
    ReadQueue();

    /// Runs `read` on the reader's thread, and then `take` on the GUI thread with what it returned.
    /// `subject` is any address that identifies what is read, such as that of the receiving member.
    template <class Read, class Take>
    void request(const void* subject, Read read, Take take) {
        enqueue(subject, [read = std::move(read), take = std::move(take)] {
            return Delivery([answer = std::make_shared<const decltype(read())>(read()), take] {
                take(answer);
            });
        });
    }

    void forget(const void* subject) { wanted_.erase(subject); }
    [[nodiscard]] bool is_idle() const { return wanted_.empty(); }

signals:
    void failed(const QString& message);

private:
    using Delivery = std::function<void()>;
    struct Request {
        const void* subject = nullptr;
        std::uint64_t serial = 0;
        std::function<Delivery()> read;
    };

    void enqueue(const void* subject, std::function<Delivery()> read);
    void serve(const std::stop_token& stop);

    /// Each subject's latest serial. GUI thread only.
    std::map<const void*, std::uint64_t> wanted_;
    std::uint64_t last_serial_ = 0;
    std::mutex mutex_;
    std::condition_variable_any has_request_;
    std::deque<Request> requests_;
    std::jthread reader_;
};

}  // namespace twinrun::ui
