#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>

#include "core/private_files/view/system_call.h"

namespace twinrun {

/// A thread of a run that waits for the supervisor to answer its system call.
class Caller {
public:
    explicit Caller(pid_t thread);

    /// Empty if that memory cannot be read.
    [[nodiscard]] std::optional<std::string> read_text(long address) const;
    [[nodiscard]] bool read(long address, std::span<char> bytes) const;
    [[nodiscard]] bool write(long address, std::span<const char> bytes) const;

    [[nodiscard]] pid_t thread() const { return thread_; }
    [[nodiscard]] pid_t process() const;
    [[nodiscard]] mode_t creation_mask() const;

private:
    [[nodiscard]] std::string file_in_proc(const char* name) const;
    [[nodiscard]] int status_field(const std::string& name, int base) const;

    pid_t thread_;
    files::Descriptor memory_;
};

}  // namespace twinrun
