#include "ui/read_queue.h"

#include "core/base/error.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

ReadQueue::ReadQueue() : reader_([this](const std::stop_token& stop) { serve(stop); }) {}

void ReadQueue::enqueue(const void* subject, std::function<Delivery()> read) {
    wanted_[subject] = ++last_serial_;
    const std::scoped_lock lock(mutex_);
    std::erase_if(requests_, [subject](const Request& old) { return old.subject == subject; });
    requests_.push_back({subject, last_serial_, std::move(read)});
    has_request_.notify_one();
}

void ReadQueue::serve(const std::stop_token& stop) {
    while (true) {
        std::unique_lock lock(mutex_);
        has_request_.wait(lock, stop, [this] { return !requests_.empty(); });
        if (stop.stop_requested()) {
            return;
        }
        const Request request = std::move(requests_.front());
        requests_.pop_front();
        lock.unlock();

        Delivery deliver;
        try {
            deliver = request.read();
        } catch (const std::exception& error) {
            deliver = [this, message = to_qt(message_of(error))] { emit failed(message); };
        }
        QMetaObject::invokeMethod(
            this, [this, deliver, subject = request.subject, serial = request.serial] {
                if (const auto latest = wanted_.find(subject);
                    latest != wanted_.end() && latest->second == serial) {
                    wanted_.erase(latest);
                    deliver();
                }
            });
    }
}

}  // namespace twinrun::ui
