#include "core/private_files/view/file_calls.h"

#include <sys/statfs.h>
#include <utime.h>

namespace twinrun::files {
namespace {

using enum Action;

// Older C libraries do not know this number.
constexpr long fchmodat2_call = 452;

constexpr PathArguments plain{.path = 0};
constexpr PathArguments relative{.folder = 0, .path = 1};
constexpr PathArguments descriptor{.folder = 0};

constexpr BufferArgument sized_by_next(int pointer) {
    return {.pointer = pointer, .size_argument = pointer + 1};
}

constexpr std::size_t two_times = 2 * sizeof(timespec);

// The calls that programs make most often come first.
// clang-format off
constexpr auto table = std::to_array<FileCall>({
    {.number = SYS_openat, .action = open, .file = relative, .flags = 2, .mode = 3},
    {.number = SYS_newfstatat, .action = read_status, .file = relative, .flags = 3, .buffer = {2, sizeof(struct stat)}},
    {.number = SYS_statx, .action = read_status, .file = relative, .flags = 2, .buffer = {4, sizeof(struct statx)}},
    {.number = SYS_open, .action = open, .file = plain, .flags = 1, .mode = 2},
    {.number = SYS_stat, .action = read_status, .file = plain, .buffer = {1, sizeof(struct stat)}},
    {.number = SYS_lstat, .action = read_status, .file = plain, .follows_link = false, .buffer = {1, sizeof(struct stat)}},
    {.number = SYS_access, .action = read, .file = plain},
    {.number = SYS_faccessat, .action = read, .file = relative},
    {.number = SYS_faccessat2, .action = read, .file = relative, .flags = 3},
    {.number = SYS_readlink, .action = read, .file = plain, .follows_link = false, .buffer = sized_by_next(1)},
    {.number = SYS_readlinkat, .action = read, .file = relative, .follows_link = false, .buffer = sized_by_next(2)},
    {.number = SYS_statfs, .action = read, .file = plain, .buffer = {1, sizeof(struct statfs)}},
    {.number = SYS_getxattr, .action = read, .file = plain, .text = 1, .buffer = sized_by_next(2)},
    {.number = SYS_lgetxattr, .action = read, .file = plain, .follows_link = false, .text = 1, .buffer = sized_by_next(2)},
    {.number = SYS_listxattr, .action = read, .file = plain, .buffer = sized_by_next(1)},
    {.number = SYS_llistxattr, .action = read, .file = plain, .follows_link = false, .buffer = sized_by_next(1)},

    {.number = SYS_mkdir, .action = create, .file = plain, .follows_link = false, .mode = 1},
    {.number = SYS_mkdirat, .action = create, .file = relative, .follows_link = false, .mode = 2},
    {.number = SYS_mknod, .action = create, .file = plain, .follows_link = false, .mode = 1},
    {.number = SYS_mknodat, .action = create, .file = relative, .follows_link = false, .mode = 2},
    {.number = SYS_symlink, .action = create, .file = {.path = 1}, .follows_link = false, .text = 0},
    {.number = SYS_symlinkat, .action = create, .file = {1, 2}, .follows_link = false, .text = 0},
    {.number = SYS_unlink, .action = remove_file, .file = plain, .follows_link = false},
    {.number = SYS_unlinkat, .action = remove_file, .file = relative, .follows_link = false, .flags = 2},
    {.number = SYS_rmdir, .action = remove_folder, .file = plain, .follows_link = false},
    {.number = SYS_rename, .action = rename, .file = plain, .follows_link = false, .destination = {.path = 1}},
    {.number = SYS_renameat, .action = rename, .file = relative, .follows_link = false, .destination = {2, 3}},
    {.number = SYS_renameat2, .action = rename, .file = relative, .follows_link = false, .flags = 4, .destination = {2, 3}},
    {.number = SYS_link, .action = link, .file = plain, .follows_link = false, .destination = {.path = 1}},
    {.number = SYS_linkat, .action = link, .file = relative, .follows_link = false, .flags = 4, .destination = {2, 3}},

    {.number = SYS_truncate, .action = truncate, .file = plain},
    {.number = SYS_chmod, .action = change, .file = plain},
    {.number = SYS_fchmod, .action = change, .file = descriptor},
    {.number = SYS_fchmodat, .action = change, .file = relative},
    {.number = fchmodat2_call, .action = change, .file = relative, .flags = 3},
    {.number = SYS_chown, .action = change, .file = plain},
    {.number = SYS_lchown, .action = change, .file = plain, .follows_link = false},
    {.number = SYS_fchown, .action = change, .file = descriptor},
    {.number = SYS_fchownat, .action = change, .file = relative, .flags = 4},
    {.number = SYS_utime, .action = change, .file = plain, .buffer = {1, sizeof(utimbuf)}},
    {.number = SYS_utimes, .action = change, .file = plain, .buffer = {1, two_times}},
    {.number = SYS_futimesat, .action = change, .file = relative, .buffer = {2, two_times}},
    {.number = SYS_utimensat, .action = change, .file = relative, .flags = 3, .buffer = {2, two_times}},
    {.number = SYS_setxattr, .action = change, .file = plain, .text = 1, .buffer = sized_by_next(2)},
    {.number = SYS_lsetxattr, .action = change, .file = plain, .follows_link = false, .text = 1, .buffer = sized_by_next(2)},
    {.number = SYS_fsetxattr, .action = change, .file = descriptor, .text = 1, .buffer = sized_by_next(2)},
    {.number = SYS_removexattr, .action = change, .file = plain, .text = 1},
    {.number = SYS_lremovexattr, .action = change, .file = plain, .follows_link = false, .text = 1},
    {.number = SYS_fremovexattr, .action = change, .file = descriptor, .text = 1},
});
// clang-format on

}  // namespace

bool FileCall::only_reads(const SystemCall& call) const {
    if (action == open) {
        const int given = flags_in(call);
        return (given & O_PATH) != 0 || (given & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY;
    }
    return action == read || action == read_status;
}

Link FileCall::link_rule(const SystemCall& call) const {
    const int given = flags_in(call);
    bool follows = follows_link && (given & AT_SYMLINK_NOFOLLOW) == 0;
    if (action == open) {
        follows = (given & O_NOFOLLOW) == 0 && (given & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
    } else if (action == link) {
        follows = (given & AT_SYMLINK_FOLLOW) != 0;
    }
    if (!follows) {
        return Link::keep;
    }
    return only_reads(call) ? Link::follow_to_read : Link::follow;
}

std::span<const FileCall> file_calls() {
    return table;
}

const FileCall* find_file_call(long number) {
    const auto* const found = std::ranges::find(table, number, &FileCall::number);
    return found != table.end() ? found : nullptr;
}

}  // namespace twinrun::files
