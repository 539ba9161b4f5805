#include "core/private_files/call_filter.h"

#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <fstream>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/private_files/view/file_calls.h"

namespace twinrun {
namespace {

// Older headers lack these. The flag keeps a signal from cutting off a call that is being answered.
constexpr unsigned wait_killably = 1U << 5;
constexpr int setxattrat_call = 463;
constexpr int removexattrat_call = 466;

using Context = std::unique_ptr<void, decltype(&seccomp_release)>;

void require(int result) {
    if (result < 0) {
        throw cannot("make", "the filter for system calls", describe_errno(-result));
    }
}

void add_rules(const Context& context) {
    const auto add = [&](std::uint32_t action, long number, std::vector<scmp_arg_cmp> conditions) {
        require(seccomp_rule_add_array(context.get(), action, static_cast<int>(number),
                                       static_cast<unsigned>(conditions.size()),
                                       conditions.data()));
    };
    const scmp_arg_cmp is_not_redirected{5, SCMP_CMP_NE, files::already_redirected};
    for (const files::FileCall& call : files::file_calls()) {
        std::vector conditions{is_not_redirected};
        // With this flag it is `fstat`, which looks up no path.
        if (call.action == files::Action::read_status && call.flags != files::no_argument) {
            conditions.push_back(
                {static_cast<unsigned>(call.flags), SCMP_CMP_MASKED_EQ, AT_EMPTY_PATH, 0});
        }
        add(SCMP_ACT_NOTIFY, call.number, conditions);
    }
    for (const long number : {SYS_creat, SYS_getdents64}) {
        add(SCMP_ACT_NOTIFY, number, {is_not_redirected});
    }
    // These could write without being seen, so they fail with ENOSYS and programs use older calls.
    for (const long number : {SYS_openat2, SYS_io_uring_setup, SYS_open_by_handle_at,
                              setxattrat_call, removexattrat_call}) {
        add(SCMP_ACT_ERRNO(ENOSYS), number, {});
    }
}

/// Yama can forbid all but root to read another process's memory, where a call's paths are.
bool may_read_children() {
    int scope = 0;
    std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
    return scope < (geteuid() == 0 ? 3 : 2);
}

std::string find_what_is_missing() {
    if (utsname system{}; uname(&system) == 0 && naturally_before(system.release, "5.14")) {
        return "Linux " + std::string(system.release) + " is older than 5.14";
    }
    if (!may_read_children()) {
        return "kernel.yama.ptrace_scope keeps it from seeing which files they open";
    }
    const CallFilter filter;
    const pid_t child = fork();
    if (child == 0) {
        _exit(filter.install() < 0 ? errno : 0);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status == 0 ? ""
                       : "this system refuses seccomp notifications (" +
                             describe_errno(WIFEXITED(status) ? WEXITSTATUS(status) : EPERM) + ")";
}

}  // namespace

CallFilter::CallFilter() {
    constexpr unsigned level_with_notifications = 5;
    constexpr std::uint32_t as_search_tree = 2;
    seccomp_api_set(level_with_notifications);  // `install` finds out whether the kernel has them.
    const Context context(seccomp_init(SCMP_ACT_ALLOW), &seccomp_release);
    require(context ? 0 : -ENOMEM);
    require(seccomp_attr_set(context.get(), SCMP_FLTATR_CTL_OPTIMIZE, as_search_tree));
    add_rules(context);

    const File memory(fdopen(memfd_create("filter", MFD_CLOEXEC), "r"));
    require(memory ? seccomp_export_bpf(context.get(), fileno(memory.get())) : -errno);
    require(std::fseek(memory.get(), 0, SEEK_SET) == 0 ? 0 : -errno);
    program_.resize(BPF_MAXINSNS);
    program_.resize(
        std::fread(program_.data(), sizeof(sock_filter), program_.size(), memory.get()));
}

int CallFilter::install() const {
    const sock_fprog program{static_cast<unsigned short>(program_.size()),
                             const_cast<sock_filter*>(program_.data())};
    const auto load = [&](unsigned more_flags) {
        // Without SPEC_ALLOW, some kernels turn on slow Spectre mitigations for the process.
        const unsigned flags =
            SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | more_flags;
        return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    const int listener = load(wait_killably);
    return listener < 0 && errno == EINVAL ? load(0) : listener;
}

const std::string& why_no_supervisor() {
    static const std::string reason = find_what_is_missing();
    return reason;
}

}  // namespace twinrun
