#include "core/private_files/view/file_copy.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "core/private_files/view/system_call.h"
#include "core/private_files/view/view.h"

namespace twinrun::files {
namespace {

void set_times(const Path& path, const struct stat& like) {
    const std::array times{like.st_atim, like.st_mtim};
    real_call(SYS_utimensat, AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

long copy_contents(const Path& from, const Descriptor& to) {
    constexpr long most_at_once = 1L << 30;
    const Descriptor source(real_call(SYS_open, from.c_str(), O_RDONLY | O_CLOEXEC));
    if (!source.is_open()) {
        return source.get();
    }
    // Btrfs, XFS and ZFS can share the blocks, which takes no time and no room.
    if (real_call(SYS_ioctl, to.get(), FICLONE, source.get()) == 0) {
        return 0;
    }
    long result = 1;
    while (result > 0 || result == -EINTR) {
        result = real_call(SYS_sendfile, to.get(), source.get(), 0, most_at_once);
    }
    return result;
}

long copy_plain_file(const Path& from, const struct stat& status, const Path& to, Path draft,
                     bool with_contents) {
    std::uint64_t number = 0;
    real_call(SYS_getrandom, &number, sizeof number, 0);
    draft.append("/").append_number(number);
    const Descriptor file(
        real_call(SYS_open, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IWUSR));
    if (!file.is_open()) {
        return file.get();
    }
    long error = with_contents ? copy_contents(from, file) : 0;
    if (error == 0) {
        // The copy belongs to this user, who may have reached the original through its group.
        const bool is_others = std::cmp_not_equal(status.st_uid, real_call(SYS_geteuid));
        real_call(
            SYS_fchmod, file.get(),
            (status.st_mode & ACCESSPERMS) | (is_others ? (status.st_mode & S_IRWXG) << 3 : 0));
        set_times(draft, status);
        // Unlike a rename, a link never replaces a file. But some file systems have no links.
        error = real_call(SYS_link, draft.c_str(), to.c_str());
        error =
            error == 0 || error == -EEXIST ? 0 : real_call(SYS_rename, draft.c_str(), to.c_str());
    }
    real_call(SYS_unlink, draft.c_str());
    return error;
}

long copy_other_file(const Path& from, const struct stat& status, const Path& to) {
    long error = 0;
    if (S_ISDIR(status.st_mode)) {
        // twinrun must be able to put copies into it, and to remove it in the end.
        const mode_t mode = (status.st_mode & ALLPERMS) | S_IRWXU;
        error = real_call(SYS_mkdir, to.c_str(), mode);
        real_call(SYS_chmod, to.c_str(), mode);  // Whatever the umask.
    } else if (Path target; S_ISLNK(status.st_mode)) {
        error = read_link(from, target);
        error = error != 0 ? error : real_call(SYS_symlink, target.c_str(), to.c_str());
    } else {
        error = real_call(SYS_mknod, to.c_str(), status.st_mode, status.st_rdev);
    }
    if (error == 0) {
        set_times(to, status);
    }
    return error == -EEXIST ? 0 : error;
}

}  // namespace

long copy_file(const Path& from, const Path& to, const Path& drafts, bool with_contents) {
    const Path folder{parent_of(to.text())};
    struct stat status{};
    struct stat of_folder{};
    real_call(SYS_stat, folder.c_str(), &of_folder);
    if (const long error = real_call(SYS_lstat, from.c_str(), &status)) {
        return error;
    }
    const long error = S_ISREG(status.st_mode)
                           ? copy_plain_file(from, status, to, drafts, with_contents)
                           : copy_other_file(from, status, to);
    // Restore the folder's time: the run added nothing, and programs pick checkpoints by that time.
    set_times(folder, of_folder);
    return error;
}

}  // namespace twinrun::files
