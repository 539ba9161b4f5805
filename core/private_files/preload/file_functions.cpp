// The C library's functions that open, inspect or change one file. A function that is missing here
// still acts on the view, through the supervisor, but each of its calls then takes longer.

#include <sys/inotify.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "core/private_files/preload/interposing.h"

/// For a function whose arguments are those of its system call. On x86-64 the first five arguments
/// arrive in the same registers whatever their types, and the kernel ignores those it has no use
/// for.
#define TWINRUN_FORWARD(name, number)                                       \
    TWINRUN_REPLACE(long, name, (long a, long b, long c, long d, long e)) { \
        return to_c_result(run_in_view({number, {a, b, c, d, e}}));         \
    }

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): the names are glibc's.
namespace twinrun::files {

// clang-format off
TWINRUN_FORWARD(openat, SYS_openat)
TWINRUN_FORWARD(creat, SYS_creat)
TWINRUN_FORWARD(fstatat, SYS_newfstatat)
TWINRUN_FORWARD(statx, SYS_statx)
TWINRUN_FORWARD(access, SYS_access)
TWINRUN_FORWARD(readlink, SYS_readlink)
TWINRUN_FORWARD(readlinkat, SYS_readlinkat)
TWINRUN_FORWARD(statfs, SYS_statfs)
TWINRUN_FORWARD(getxattr, SYS_getxattr)
TWINRUN_FORWARD(lgetxattr, SYS_lgetxattr)
TWINRUN_FORWARD(listxattr, SYS_listxattr)
TWINRUN_FORWARD(llistxattr, SYS_llistxattr)
TWINRUN_FORWARD(mkdir, SYS_mkdir)
TWINRUN_FORWARD(mkdirat, SYS_mkdirat)
TWINRUN_FORWARD(mknod, SYS_mknod)
TWINRUN_FORWARD(mknodat, SYS_mknodat)
TWINRUN_FORWARD(symlink, SYS_symlink)
TWINRUN_FORWARD(symlinkat, SYS_symlinkat)
TWINRUN_FORWARD(unlink, SYS_unlink)
TWINRUN_FORWARD(unlinkat, SYS_unlinkat)
TWINRUN_FORWARD(rmdir, SYS_rmdir)
TWINRUN_FORWARD(rename, SYS_rename)
TWINRUN_FORWARD(renameat, SYS_renameat)
TWINRUN_FORWARD(renameat2, SYS_renameat2)
TWINRUN_FORWARD(link, SYS_link)
TWINRUN_FORWARD(linkat, SYS_linkat)
TWINRUN_FORWARD(truncate, SYS_truncate)
TWINRUN_FORWARD(chmod, SYS_chmod)
TWINRUN_FORWARD(fchmod, SYS_fchmod)
TWINRUN_FORWARD(chown, SYS_chown)
TWINRUN_FORWARD(lchown, SYS_lchown)
TWINRUN_FORWARD(fchown, SYS_fchown)
TWINRUN_FORWARD(fchownat, SYS_fchownat)
TWINRUN_FORWARD(utime, SYS_utime)
TWINRUN_FORWARD(utimes, SYS_utimes)
TWINRUN_FORWARD(futimesat, SYS_futimesat)
TWINRUN_FORWARD(utimensat, SYS_utimensat)
TWINRUN_FORWARD(setxattr, SYS_setxattr)
TWINRUN_FORWARD(lsetxattr, SYS_lsetxattr)
TWINRUN_FORWARD(fsetxattr, SYS_fsetxattr)
TWINRUN_FORWARD(removexattr, SYS_removexattr)
TWINRUN_FORWARD(lremovexattr, SYS_lremovexattr)
TWINRUN_FORWARD(fremovexattr, SYS_fremovexattr)
// clang-format on

TWINRUN_REPLACE(int, open, (const char* path, int flags, mode_t mode)) {
    return call_in_view(SYS_openat, AT_FDCWD, path, flags, mode);
}

TWINRUN_REPLACE(int, stat, (const char* path, void* status)) {
    return call_in_view(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

TWINRUN_REPLACE(int, lstat, (const char* path, void* status)) {
    return call_in_view(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

// glibc 2.33 to 2.38 make this call as `fstatat`, for which the kernel would have to run our
// filter.
TWINRUN_REPLACE(int, fstat, (int file, void* status)) {
    return static_cast<int>(to_c_result(real_call(SYS_fstat, file, status)));
}

// Programs that were built for glibc 2.32 or older, as conda's and most wheels are, call these.

TWINRUN_REPLACE(int, __xstat, (int /*version*/, const char* path, void* status)) {
    return replaced_stat(path, status);
}

TWINRUN_REPLACE(int, __lxstat, (int /*version*/, const char* path, void* status)) {
    return replaced_lstat(path, status);
}

TWINRUN_REPLACE(int, __fxstatat,
                (int /*version*/, int folder, const char* path, void* status, int flags)) {
    return call_in_view(SYS_newfstatat, folder, path, status, flags);
}

TWINRUN_REPLACE(int, faccessat, (int folder, const char* path, int mode, int flags)) {
    // The real and the effective user are the same, since no program of a run gains privileges.
    return (flags & ~AT_EACCESS) == 0 ? call_in_view(SYS_faccessat, folder, path, mode)
                                      : call_in_view(SYS_faccessat2, folder, path, mode, flags);
}

TWINRUN_REPLACE(int, fchmodat, (int folder, const char* path, mode_t mode, int flags)) {
    struct stat status{};
    if (flags != 0 && call_in_view(SYS_newfstatat, folder, path, &status, flags) == 0 &&
        S_ISLNK(status.st_mode)) {
        return static_cast<int>(to_c_result(-EOPNOTSUPP));
    }
    return call_in_view(SYS_fchmodat, folder, path, mode);
}

TWINRUN_REPLACE(int, futimens, (int file, const void* times)) {
    return call_in_view(SYS_utimensat, file, 0, times, 0);
}

TWINRUN_REPLACE(int, mkfifo, (const char* path, mode_t mode)) {
    return call_in_view(SYS_mknod, path, mode | S_IFIFO, 0);
}

TWINRUN_REPLACE(int, remove, (const char* path)) {
    const int result = call_in_view(SYS_unlink, path);
    return result != 0 && errno == EISDIR ? call_in_view(SYS_rmdir, path) : result;
}

TWINRUN_REPLACE(int, statvfs, (const char* path, struct statvfs* status)) {
    return with_real_place(
        path, [&](const char* place) { return TWINRUN_ORIGINAL(statvfs)(place, status); });
}

TWINRUN_REPLACE(int, inotify_add_watch, (int watcher, const char* path, std::uint32_t events)) {
    return with_real_place(path, [&](const char* place) {
        return TWINRUN_ORIGINAL(inotify_add_watch)(watcher, place, events);
    });
}

TWINRUN_REPLACE(char*, realpath, (const char* path, char* result)) {
    if (path == nullptr || *path == '\0') {
        return TWINRUN_ORIGINAL(realpath)(path, result);
    }
    const Entry entry = own_view().find(AT_FDCWD, path, Link::follow);
    if (entry.is_shared && !entry.exists()) {
        return TWINRUN_ORIGINAL(realpath)(entry.path.c_str(), result);
    }
    if (entry.error != 0 || !entry.exists()) {
        to_c_result(entry.error != 0 ? entry.error : -ENOENT);
        return nullptr;
    }
    const Path whole = own_view().place_in(real_layer, entry.path.text());
    return result == nullptr
               ? strdup(whole.c_str())
               : static_cast<char*>(std::memcpy(result, whole.c_str(), whole.size() + 1));
}

TWINRUN_ALIAS(open64, open);
TWINRUN_ALIAS(__open_2, open);
TWINRUN_ALIAS(__open64_2, open);
TWINRUN_ALIAS(openat64, openat);
TWINRUN_ALIAS(__openat_2, openat);
TWINRUN_ALIAS(__openat64_2, openat);
TWINRUN_ALIAS(creat64, creat);
TWINRUN_ALIAS(stat64, stat);
TWINRUN_ALIAS(fstat64, fstat);
TWINRUN_ALIAS(lstat64, lstat);
TWINRUN_ALIAS(fstatat64, fstatat);
TWINRUN_ALIAS(__xstat64, __xstat);
TWINRUN_ALIAS(__lxstat64, __lxstat);
TWINRUN_ALIAS(__fxstatat64, __fxstatat);
TWINRUN_ALIAS(statfs64, statfs);
TWINRUN_ALIAS(statvfs64, statvfs);
TWINRUN_ALIAS(truncate64, truncate);
TWINRUN_ALIAS(euidaccess, access);
TWINRUN_ALIAS(eaccess, access);
TWINRUN_ALIAS(__realpath_chk, realpath);

}  // namespace twinrun::files
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
