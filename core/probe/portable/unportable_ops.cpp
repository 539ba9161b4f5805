#include "core/probe/portable/unportable_ops.h"

#include <iostream>

#include "core/probe/tap/op_scope.h"

namespace twinrun::probe::portable {

void UnportableOps::report(Symbol op) {
    // A recorded op of the backward knows the line of its forward.
    const PendingOp* const recorded = OpScope::current();
    Site site = recorded != nullptr ? recorded->record.site : thread_position().site;
    if (site.source.empty() && find_source_ != nullptr) {
        find_source_(site);
    }
    if (step_ == nullptr || !step_->is_on) {
        const Symbol line = site.users_line();
        std::cerr << "twinrun: Stopped, because " << op.text() << (line.empty() ? "" : " at ")
                  << line.text()
                  << " has no portable kernel, and may give other bits on another machine. Replace "
                     "it, or use --kernels deterministic, which repeats on one machine.\n";
        static_cast<void>(std::fflush(nullptr));
        std::_Exit(2);
    }
    const std::scoped_lock lock(mutex_, step_->mutex);
    if (reported_.insert({op.digest(), site.source.digest(), site.caller.digest()}).second) {
        step_->pending.append(
            PendingEvent{{.kind = EventKind::unportable_op, .subject = op, .site = site}});
    }
}

}  // namespace twinrun::probe::portable
