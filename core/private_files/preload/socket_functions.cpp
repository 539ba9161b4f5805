// Sockets with a path. A DataLoader's workers, for one, listen in a temporary folder that only the
// run's private files have, so the socket has to be made there too.

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "core/private_files/preload/interposing.h"
#include "core/private_files/view/changes.h"

namespace twinrun::files {
namespace {

constexpr socklen_t path_offset = offsetof(sockaddr_un, sun_path);

/// The address that a socket was meant to have. Programs ask for it to pass it on to others.
struct IntendedAddress {
    ino_t socket;
    sockaddr_un address;
};

/// A ring buffer of the sockets that were bound last.
std::array<IntendedAddress, 256> intended_addresses;
std::atomic<std::size_t> sockets_bound;

ino_t identity_of(int socket) {
    struct stat status{};
    real_call(SYS_fstat, socket, &status);
    return status.st_ino;
}

/// Empty for any other kind of address.
std::string_view path_of(const sockaddr* address, socklen_t size) {
    if (address == nullptr || size <= path_offset || address->sa_family != AF_UNIX) {
        return {};
    }
    const char* const path = reinterpret_cast<const sockaddr_un*>(address)->sun_path;
    return {path, strnlen(path, size - path_offset)};
}

sockaddr_un address_of(std::string_view path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path);
    return address;
}

/// An address holds only 108 bytes, so the socket is reached through a descriptor of its folder.
long run_at(long number, int socket, const Path& place) {
    const Descriptor folder(
        real_call(SYS_open, Path{parent_of(place.text())}.c_str(), O_PATH | O_CLOEXEC));
    const Path alias = Path{"/proc/self/fd/"}
                           .append_number(folder.get())
                           .append("/")
                           .append(name_in(place.text()));
    const sockaddr_un address = address_of(alias.text());
    if (!folder.is_open() || alias.size() > sizeof address.sun_path) {
        return folder.is_open() ? -ENAMETOOLONG : folder.get();
    }
    return real_call(number, socket, &address, sizeof address);
}

long bind_privately(int socket, std::string_view path, const Entry& entry) {
    long error = entry.exists() ? -EADDRINUSE : entry.error;
    error = error != 0 ? error : prepare_parent(own_view(), entry);
    error = error != 0 ? error : run_at(SYS_bind, socket, place_to_write(own_view(), entry));
    if (error == 0) {
        intended_addresses[sockets_bound++ % intended_addresses.size()] = {identity_of(socket),
                                                                           address_of(path)};
    }
    return error;
}

}  // namespace

TWINRUN_REPLACE(int, bind, (int socket, const sockaddr* address, socklen_t size)) {
    if (const std::string_view path = path_of(address, size); !path.empty()) {
        if (const Entry entry = own_view().find(AT_FDCWD, path, Link::keep); !entry.is_shared) {
            return static_cast<int>(to_c_result(bind_privately(socket, path, entry)));
        }
    }
    return TWINRUN_ORIGINAL(bind)(socket, address, size);
}

TWINRUN_REPLACE(int, connect, (int socket, const sockaddr* address, socklen_t size)) {
    if (const std::string_view path = path_of(address, size); !path.empty()) {
        if (const Entry entry = own_view().find(AT_FDCWD, path, Link::follow);
            !entry.is_found_by_kernel) {
            return static_cast<int>(
                to_c_result(entry.exists() ? run_at(SYS_connect, socket, own_view().place_of(entry))
                                           : -ENOENT));
        }
    }
    return TWINRUN_ORIGINAL(connect)(socket, address, size);
}

TWINRUN_REPLACE(int, getsockname, (int socket, sockaddr* address, socklen_t* size)) {
    const socklen_t room = *size;
    const int result = TWINRUN_ORIGINAL(getsockname)(socket, address, size);
    if (result != 0 || path_of(address, std::min(room, *size)).empty()) {
        return result;
    }
    const auto* const known =
        std::ranges::find(intended_addresses, identity_of(socket), &IntendedAddress::socket);
    if (known != intended_addresses.end()) {
        const std::size_t length = strnlen(known->address.sun_path, sizeof(sockaddr_un::sun_path));
        *size = static_cast<socklen_t>(std::min(path_offset + length + 1, sizeof(sockaddr_un)));
        std::memcpy(address, &known->address, std::min(room, *size));
    }
    return result;
}

}  // namespace twinrun::files
