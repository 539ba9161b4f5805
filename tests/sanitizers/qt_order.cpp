// Qt hands a queued call to the GUI thread under a lock that ThreadSanitizer cannot see. The linker
// sends our QMetaObject::invokeMethod through here (--wrap), where that order is stated. A
// suppression would also hide the real races in whatever such a call runs.

#include <sanitizer/tsan_interface.h>
#include <unistd.h>

#include <QEvent>
#include <QObject>
#include <mutex>
#include <utility>
#include <vector>

bool invoke(QObject* receiver, QtPrivate::QSlotObjectBase* call, Qt::ConnectionType type,
            void* result) asm("__real_" TWINRUN_WRAPPED);
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker looks for it.
bool invoke_in_order(QObject* receiver, QtPrivate::QSlotObjectBase* call, Qt::ConnectionType type,
                     void* result) asm("__wrap_" TWINRUN_WRAPPED);

namespace {

// Qt frees a call on whichever thread lets go of it last. Holding on makes that the GUI thread.
std::mutex held_mutex;
std::vector<QtPrivate::QSlotObjectBase*> held_calls;

auto take_held_calls() {
    const std::scoped_lock lock(held_mutex);
    return std::exchange(held_calls, {});
}

/// Qt gives the receiver and the event.
bool before_delivery(void** arguments) {
    if (gettid() == getpid()) {
        for (QtPrivate::QSlotObjectBase* call : take_held_calls()) {
            call->destroyIfLastRef();
        }
    }
    if (static_cast<const QEvent*>(arguments[1])->type() == QEvent::MetaCall) {
        __tsan_acquire(arguments[0]);
    }
    return false;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): no code of ours knows of this file.
const bool is_watching =
    QInternal::registerCallback(QInternal::EventNotifyCallback, before_delivery);

}  // namespace

bool invoke_in_order(QObject* receiver, QtPrivate::QSlotObjectBase* call, Qt::ConnectionType type,
                     void* result) {
    call->ref();
    __tsan_release(receiver);
    const bool is_invoked = invoke(receiver, call, type, result);
    const std::scoped_lock lock(held_mutex);
    held_calls.push_back(call);
    return is_invoked;
}
