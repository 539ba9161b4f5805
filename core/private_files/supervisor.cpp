#include "core/private_files/supervisor.h"

#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>

#include "core/private_files/call_server.h"

namespace twinrun {
namespace {

/// A message of one byte that carries one descriptor.
struct Envelope : Immovable {
    Envelope() {
        cmsghdr* const header = CMSG_FIRSTHDR(&message);
        header->cmsg_len = CMSG_LEN(sizeof(int));
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
    }

    [[nodiscard]] void* descriptor() const { return CMSG_DATA(CMSG_FIRSTHDR(&message)); }

    char byte = 0;
    iovec body{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{.msg_iov = &body,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
};

int receive_descriptor(int socket) {
    Envelope envelope;
    int descriptor = -1;
    if (recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC) == 1 &&
        envelope.message.msg_controllen > 0) {
        std::memcpy(&descriptor, envelope.descriptor(), sizeof descriptor);
    }
    return descriptor;
}

std::array<int, 2> make_sockets() {
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
        throw cannot("set up", "the run's private files", describe_errno());
    }
    return sockets;
}

/// Gives the caller its own descriptor for the file, as the result of its call.
long hand_over(int listener, std::uint64_t call, const files::Descriptor& file, int flags) {
    seccomp_notif_addfd addition{.id = call,
                                 .flags = SECCOMP_ADDFD_FLAG_SEND,
                                 .srcfd = static_cast<unsigned>(file.get()),
                                 .newfd_flags = static_cast<unsigned>(flags)};
    return files::real_call(SYS_ioctl, listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
}

void answer_next_call(int listener, CallServer& server) {
    seccomp_notif request{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) {
        return;  // The caller has been killed or interrupted meanwhile.
    }
    files::SystemCall call{request.data.nr};
    std::copy_n(request.data.args, call.arguments.size(), call.arguments.begin());
    auto [result, descriptor_flags] = server.serve(static_cast<pid_t>(request.pid), call);
    if (result && descriptor_flags) {
        result = hand_over(listener, request.id, files::Descriptor(*result), *descriptor_flags);
        if (result >= 0) {
            return;
        }
    }
    seccomp_notif_resp response{.id = request.id,
                                .val = std::max(result.value_or(0), 0L),
                                .error = static_cast<int>(std::min(result.value_or(0), 0L))};
    response.flags = result ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

}  // namespace

Supervisor::Supervisor(const PrivateFiles& files) : Supervisor(files, make_sockets()) {}

Supervisor::Supervisor(const PrivateFiles& files, std::array<int, 2> sockets)
    : files_(&files),
      own_socket_(sockets[0]),
      runs_socket_(sockets[1]),
      thread_(&Supervisor::serve, this) {}

Supervisor::~Supervisor() {
    shutdown(own_socket_.get(), SHUT_RDWR);
    thread_.join();
}

bool Supervisor::take_on_this_process() const {
    const int listener = filter_.install();
    const Envelope envelope;
    std::memcpy(envelope.descriptor(), &listener, sizeof listener);
    return listener >= 0 && sendmsg(runs_socket_.get(), &envelope.message, 0) == 1;
}

void Supervisor::serve() const {
    using namespace std::chrono_literals;
    constexpr std::chrono::milliseconds between_looks = 50ms;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);

    const files::Descriptor listener(receive_descriptor(own_socket_.get()));
    CallServer server(*files_);
    std::array waiting{pollfd{listener.get(), POLLIN}, pollfd{own_socket_.get(), POLLIN}};
    auto& [calls, stop] = waiting;
    // The listener hangs up once all of the run's processes have ended.
    for (std::chrono::steady_clock::time_point next_look;
         stop.revents == 0 && (calls.revents & POLLHUP) == 0;) {
        poll(waiting.data(), waiting.size(), between_looks.count());
        if ((calls.revents & POLLIN) != 0) {
            answer_next_call(listener.get(), server);
        }
        if (const auto now = std::chrono::steady_clock::now();
            now >= next_look || calls.revents != POLLIN) {
            files_->look_for_outsiders();
            next_look = now + between_looks;
        }
    }
}

}  // namespace twinrun
