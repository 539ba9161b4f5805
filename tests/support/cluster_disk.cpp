// Preloaded, it gives a local disk one fault of a cluster's. CLUSTER_DISK says which.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

bool has_fault(std::string_view fault) {
    const char* const chosen = std::getenv("CLUSTER_DISK");  // NOLINT(concurrency-mt-unsafe)
    return chosen != nullptr && chosen == fault;
}

template <class Function>
Function* original(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));  // NOLINT(*-reinterpret-cast)
}

bool begins_with(int descriptor, std::string_view start) {
    std::array<char, 16> bytes{};
    return original<decltype(pread)>("pread")(descriptor, bytes.data(), bytes.size(), 0) > 0 &&
           std::string_view(bytes.data(), bytes.size()).starts_with(start);
}

/// Cuts a session that is being written, as a server does that has no room for it.
bool loses_data(int descriptor) {
    return (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR &&
           begins_with(descriptor, "\x89HDF") && ftruncate(descriptor, 4096) == 0;
}

int fail_with(int error) {
    errno = error;
    return -1;
}

/// For each open journal, one more than its size when it was first read. 0 stands for none.
std::array<std::atomic<off_t>, 1024> sizes_at_opening;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" {

int flock(int descriptor, int operation) noexcept {
    if (has_fault("local-locks") || has_fault("no-locks")) {
        return has_fault("no-locks") ? fail_with(ENOSYS) : 0;
    }
    return original<decltype(flock)>("flock")(descriptor, operation);
}

int fsync(int descriptor) {
    return has_fault("quota-at-fsync") && loses_data(descriptor)
               ? fail_with(EDQUOT)
               : original<decltype(fsync)>("fsync")(descriptor);
}

int close(int descriptor) {
    const bool fails = has_fault("quota-at-close") && loses_data(descriptor);
    const int result = original<decltype(close)>("close")(descriptor);
    return fails ? fail_with(EDQUOT) : result;
}

int fstat(int descriptor, struct stat* status) noexcept {
    const int result = original<int(int, struct stat*)>("fstat")(descriptor, status);
    if (result == 0 && has_fault("stale-reads") && begins_with(descriptor, "twinrun journal")) {
        off_t none = 0;
        sizes_at_opening.at(descriptor).compare_exchange_strong(none, status->st_size + 1);
        status->st_size = sizes_at_opening.at(descriptor) - 1;
    }
    return result;
}

ssize_t pread(int descriptor, void* bytes, size_t count, off_t offset) {
    if (struct stat status{}; has_fault("stale-reads") && fstat(descriptor, &status) == 0) {
        count = std::min<size_t>(count, std::max<off_t>(0, status.st_size - offset));
    }
    return original<decltype(pread)>("pread")(descriptor, bytes, count, offset);
}

int fclose(FILE* file) {
    if (const auto descriptor = static_cast<size_t>(fileno(file));
        descriptor < sizes_at_opening.size()) {
        sizes_at_opening.at(descriptor) = 0;
    }
    return original<int(FILE*)>("fclose")(file);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
