#include "core/trace/symbol.h"

#include "core/base/checksum.h"

namespace twinrun {

Symbol::Symbol(std::string_view text) {
    if (text.empty()) {
        return;
    }
    struct Pool {
        std::mutex mutex;
        std::unordered_map<std::string, std::uint64_t> entries;
    };
    // Never destroyed: other threads may still run ops while the process exits.
    static Pool& pool = *new Pool;
    const std::scoped_lock lock(pool.mutex);
    entry_ = &*pool.entries.try_emplace(std::string(text), checksum(text)).first;
}

const std::string& Symbol::text() const {
    static const std::string none;
    return empty() ? none : entry_->first;
}

}  // namespace twinrun
