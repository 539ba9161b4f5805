#include "core/private_files/view/changes.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "core/private_files/view/listing.h"
#include "core/private_files/view/system_call.h"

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

/// Copies a file, a link, a pipe or a folder without its entries, with its mode and times. A file
/// is made in the folder `drafts`, and appears whole or not at all. If another process was faster,
/// its copy stays. Returns 0 or a negated error number.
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

void note_name(const View& view, std::string_view path) {
    if (view.names() != nullptr) {
        view.names()->add(name_in(path));
    }
}

/// Call this once the entry has been removed or replaced.
void note_rerouting(const View& view, const Entry& entry) {
    const Found real =
        view.look_at(entry.path.text(), entry.parents_layers & Layers().set(real_layer));
    if (view.names() != nullptr && (real.is_folder() || real.type == S_IFLNK)) {
        ++view.names()->rerouted_folders;
        if (real.type == S_IFLNK) {
            view.names()->has_changed_a_link = true;
        }
    }
}

/// Copies one entry into the run's own layer, which must already have the parent folder.
long copy_alone(const View& view, std::string_view path, const Found& found, Copy copy) {
    note_name(view, path);
    const long error =
        copy_file(view.place_in(found.top(), path), view.place_in(own_layer, path),
                  Path{view.settings().own_layer, copying_folder}, copy == Copy::whole);
    return error < 0 ? refuse(view, path, error) : 0;
}

long copy_folders_above(const View& view, const Entry& entry) {
    const std::string_view path = entry.path.text();
    Found folder = view.root();
    for (std::size_t end = path.find('/', 1);
         !entry.parents_layers[own_layer] && end != std::string_view::npos;
         end = path.find('/', end + 1)) {
        folder = view.look_at(path.substr(0, end), folder.layers);
        if (!folder.layers[own_layer]) {
            if (const long error =
                    copy_alone(view, path.substr(0, end), folder, Copy::without_contents)) {
                return error;
            }
        }
    }
    return 0;
}

bool is_empty(const View& view, const Entry& folder) {
    Listing listing(view, folder);
    while (const dirent64* const record = listing.next()) {
        if (!is_dot_or_dots(record->d_name)) {
            return false;
        }
    }
    return true;
}

/// Whether an entry can be removed, or replaced, by a call that expects a folder or expects none.
long check_removal(const View& view, const Entry& entry, bool as_folder) {
    if (entry.is_folder() != as_folder) {
        return as_folder ? -ENOTDIR : -EISDIR;
    }
    return as_folder && !is_empty(view, entry) ? -ENOTEMPTY : 0;
}

long check_renaming(const View& view, const Entry& from, const Entry& to, unsigned flags) {
    const bool swaps = (flags & RENAME_EXCHANGE) != 0;
    if ((!from.is_shared && !from.exists()) || (swaps && !to.is_shared && !to.exists())) {
        return -ENOENT;
    }
    if (to.exists() && (flags & RENAME_NOREPLACE) != 0) {
        return -EEXIST;
    }
    if (from.path.text() == to.path.text()) {
        return 0;
    }
    if (is_inside(to.path.text(), from.path.text())) {
        return -EINVAL;
    }
    return to.exists() && !swaps ? check_removal(view, to, from.is_folder()) : 0;
}

/// Copies the entry to the run's own layer and hides the original, so the kernel can rename it.
long detach(const View& view, const Entry& entry) {
    const long error = entry.is_shared ? 0 : copy_to_own_layer(view, entry, Copy::whole);
    return error != 0 || entry.is_shared ? error : hide_lower_layers(view, entry);
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the folder does.
long copy_to_own_layer(const View& view, const Entry& entry, Copy copy) {
    long error = copy_folders_above(view, entry);
    if (error == 0 && !entry.layers[own_layer]) {
        error = copy_alone(view, entry.path.text(), entry, copy);
    }
    if (!entry.is_folder() || copy != Copy::whole || entry.bottom() == own_layer) {
        return error;
    }
    Listing listing(view, entry);
    for (const dirent64* record = nullptr; error == 0 && (record = listing.next()) != nullptr;) {
        if (!is_dot_or_dots(record->d_name)) {
            const Path child{entry.path.text(), "/", record->d_name};
            error = copy_to_own_layer(view, view.find(AT_FDCWD, child.text(), Link::keep), copy);
        }
    }
    return error != 0 ? error : listing.error();
}

long prepare_parent(const View& view, const Entry& entry) {
    if (entry.is_shared) {
        return 0;
    }
    // The lowest folder has the real owner, and is on the real disk, which may be read-only.
    const Found parent{.layers = entry.parents_layers};
    const Path folder = view.place_in(parent.bottom(), parent_of(entry.path.text()));
    if (const long error = real_call(SYS_access, folder.c_str(), W_OK | X_OK)) {
        return error;
    }
    note_name(view, entry.path.text());
    return copy_folders_above(view, entry);
}

long hide_lower_layers(const View& view, const Entry& entry) {
    const std::string_view path = entry.path.text();
    if (!view.look_at(path, Layers(entry.parents_layers).reset(own_layer)).exists()) {
        return 0;
    }
    const Descriptor mark(real_call(SYS_open, view.removal_mark(own_layer, path).c_str(),
                                    O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    note_rerouting(view, entry);
    return mark.is_open() ? 0 : refuse(view, path, mark.get());
}

long remove_entry(const View& view, const Entry& entry, bool as_folder) {
    long error = entry.exists() ? check_removal(view, entry, as_folder) : -ENOENT;
    error = error != 0 ? error : prepare_parent(view, entry);
    error = error != 0 ? error : hide_lower_layers(view, entry);
    if (error != 0) {
        return error;
    }
    const Path place = place_to_write(view, entry);
    if (entry.layers[own_layer]) {
        return real_call(as_folder ? SYS_rmdir : SYS_unlink, place.c_str());
    }
    // Python's imports, for one, list a folder again only if its time has changed.
    real_call(SYS_utimensat, AT_FDCWD, Path{parent_of(place.text())}.c_str(), 0, 0);
    return 0;
}

long rename_entry(const View& view, const Entry& from, const Entry& to, unsigned flags) {
    long error = check_renaming(view, from, to, flags);
    if (error != 0 || from.path.text() == to.path.text()) {
        return error;
    }
    error = prepare_parent(view, from);
    error = error != 0 ? error : prepare_parent(view, to);
    error = error != 0 ? error : detach(view, from);
    error = error != 0 || (flags & RENAME_EXCHANGE) == 0 ? error : detach(view, to);
    if (error == 0) {
        error = real_call(SYS_renameat2, AT_FDCWD, place_to_write(view, from).c_str(), AT_FDCWD,
                          place_to_write(view, to).c_str(), flags);
        note_rerouting(view, to);
    }
    return error;
}

Path place_to_write(const View& view, const Entry& entry) {
    return view.place_in(entry.is_shared ? real_layer : own_layer, entry.path.text());
}

long refuse(const View& view, std::string_view path, long error) {
    const Path sentence{"twinrun: Cannot change ", path,
                        " in this run's private files: ", strerrordesc_np(static_cast<int>(-error)),
                        ". The real file is as it was.\n"};
    const Descriptor others(view.is_of_this_process()
                                ? -1
                                : real_call(SYS_open, view.descriptor_link(STDERR_FILENO).c_str(),
                                            O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC));
    real_call(SYS_write, view.is_of_this_process() ? STDERR_FILENO : others.get(), sentence.c_str(),
              sentence.size());
    return error;
}

}  // namespace twinrun::files
