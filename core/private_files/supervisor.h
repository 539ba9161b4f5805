#pragma once

#include <thread>

#include "core/private_files/call_filter.h"
#include "core/private_files/private_files.h"
#include "core/private_files/view/system_call.h"

namespace twinrun {

/// Redirects the system calls of a run that do not pass through the preloaded library: those of
/// static programs, of Go, of Rust crates such as the one that safetensors saves with, and those
/// that the C library makes for itself. Once this is gone, such calls fail.
class Supervisor : Immovable {
public:
    explicit Supervisor(const PrivateFiles& files);
    ~Supervisor();

    /// For the run's first process, between fork and exec. Returns whether it worked.
    [[nodiscard]] bool take_on_this_process() const;

private:
    Supervisor(const PrivateFiles& files, std::array<int, 2> sockets);

    void serve() const;

    const PrivateFiles* files_;
    CallFilter filter_;
    /// The run sends its filter's descriptor through these. Shutting them down ends the thread.
    files::Descriptor own_socket_;
    files::Descriptor runs_socket_;
    std::thread thread_;
};

}  // namespace twinrun
