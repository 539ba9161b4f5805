#include "core/private_files/view/redirect.h"

#include <unistd.h>

#include <cerrno>

#include "core/private_files/view/changes.h"

namespace twinrun::files {
namespace {

using Result = std::optional<long>;
constexpr Result as_it_is = std::nullopt;

/// A call that makes, removes or renames "link/" means the link itself, and not where it leads.
std::string_view without_end_slashes(std::string_view path) {
    const std::size_t last = path.find_last_not_of('/');
    return last == std::string_view::npos ? path : path.substr(0, last + 1);
}

bool acts_on_name(Action action) {
    return action == Action::create || action == Action::remove_file ||
           action == Action::remove_folder || action == Action::rename;
}

class Redirection {
public:
    Redirection(const View& view, const FileCall& kind, const SystemCall& call)
        : view_(view),
          kind_(kind),
          call_(call),
          path_(path_in(call, kind.file)),
          entry_(view.find(folder_in(call, kind.file),
                           acts_on_name(kind.action) ? without_end_slashes(path_) : path_,
                           kind.link_rule(call))) {}

    Result result() {
        if (kind_.only_reads(call_)) {
            return read();
        }
        if (entry_.error != 0) {
            return entry_.error;
        }
        if (path_.ends_with('/') && entry_.exists() && !entry_.is_folder()) {
            return kind_.action == Action::create ? -EEXIST : -ENOTDIR;
        }
        if (kind_.destination.path != no_argument) {
            return rename_or_link();
        }
        if (entry_.is_shared) {
            return entry_.is_found_by_kernel ? as_it_is : run_at(view_.place_of(entry_));
        }
        switch (kind_.action) {
            case Action::open:
                return open_to_write();
            case Action::create:
                return create();
            case Action::remove_file:
            case Action::remove_folder:
                return remove();
            default:
                return change();
        }
    }

private:
    /// The place is absolute, so the kernel ignores the folder that the call has.
    long run_at(const Path& place) {
        call_.arguments[kind_.file.path] = to_argument(place.c_str());
        return call_.run();
    }

    Result read() {
        const bool needs_own_times = kind_.action == Action::read_status && entry_.is_merged();
        if (entry_.is_found_by_kernel && !needs_own_times) {
            return as_it_is;
        }
        if (entry_.error != 0 || !(entry_.exists() || entry_.is_shared)) {
            return entry_.error != 0 ? entry_.error : -ENOENT;
        }
        if (kind_.action == Action::open && entry_.type == S_IFIFO && !view_.is_of_this_process()) {
            // Opening a pipe waits for its other end, and the supervisor must never wait.
            return refuse(view_, entry_.path.text(), -EOPNOTSUPP);
        }
        const long result = run_at(view_.place_of(entry_));
        if (result == 0 && needs_own_times) {
            take_status_from_top();
        }
        return result;
    }

    /// What the run has done to a merged folder shows only in the highest layer.
    void take_status_from_top() const {
        struct stat top{};
        if (real_call(SYS_stat, view_.place_in(entry_.top(), entry_.path.text()).c_str(), &top) !=
                0 ||
            entry_.path.size() == 0) {
            return;
        }
        if (call_.number == SYS_statx) {
            struct statx& status = *call_.pointer<struct statx>(kind_.buffer.pointer);
            status.stx_mode = static_cast<std::uint16_t>(top.st_mode);
            status.stx_mtime = {top.st_mtim.tv_sec,
                                static_cast<std::uint32_t>(top.st_mtim.tv_nsec)};
        } else {
            struct stat& status = *call_.pointer<struct stat>(kind_.buffer.pointer);
            status.st_mode = top.st_mode;
            status.st_mtim = top.st_mtim;
        }
    }

    [[nodiscard]] long check_may_write() const {
        return real_call(SYS_access, view_.place_of(entry_).c_str(), W_OK);
    }

    Result open_to_write() {
        const int flags = kind_.flags_in(call_);
        if (!entry_.exists()) {
            return (flags & O_CREAT) != 0 ? create() : -ENOENT;
        }
        if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) {
            return -EEXIST;
        }
        const bool is_written = entry_.type == S_IFREG
                                    ? (flags & (O_ACCMODE | O_TRUNC)) != O_RDONLY
                                    : entry_.is_folder() && (flags & O_TMPFILE) == O_TMPFILE;
        if (!is_written) {
            return read();  // A device or a pipe is real, and the kernel refuses the rest.
        }
        const Copy copy =
            (flags & O_TRUNC) != 0 || entry_.is_folder() ? Copy::without_contents : Copy::whole;
        long error = check_may_write();
        error = error != 0 ? error : copy_to_own_layer(view_, entry_, copy);
        return error != 0 ? error : run_at(place_to_write(view_, entry_));
    }

    long create() {
        if (path_.ends_with('/') && !entry_.exists() && call_.number != SYS_mkdir &&
            call_.number != SYS_mkdirat) {
            return kind_.action == Action::open ? -EISDIR : -ENOENT;
        }
        const long error = entry_.exists() ? -EEXIST : prepare_parent(view_, entry_);
        if (error != 0) {
            return error;
        }
        // These errors come from the private layer's disk, which the program's message would hide.
        const long result = run_at(place_to_write(view_, entry_));
        return result == -ENOSPC || result == -EDQUOT || result == -ENAMETOOLONG
                   ? refuse(view_, entry_.path.text(), result)
                   : result;
    }

    [[nodiscard]] long remove() const {
        const bool as_folder =
            kind_.action == Action::remove_folder || (kind_.flags_in(call_) & AT_REMOVEDIR) != 0;
        return as_folder && name_in(path_) == "." ? -EINVAL
                                                  : remove_entry(view_, entry_, as_folder);
    }

    Result change() {
        if (!entry_.exists()) {
            return -ENOENT;
        }
        long error = kind_.action == Action::truncate ? check_may_write() : 0;
        const Copy copy = entry_.is_folder() ? Copy::without_contents : Copy::whole;
        error = error != 0 ? error : copy_to_own_layer(view_, entry_, copy);
        if (error != 0) {
            return error;
        }
        const Path place = place_to_write(view_, entry_);
        if (!path_.empty()) {
            return run_at(place);
        }
        if (Path opened;
            read_link(view_.descriptor_link(folder_in(call_, kind_.file)), opened) == 0 &&
            opened.text() == place.text()) {
            return as_it_is;
        }
        // The descriptor is the real file's, which was opened for reading.
        const Descriptor own(
            real_call(SYS_open, place.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        call_.arguments[kind_.file.folder] = own.get();
        return own.is_open() ? call_.run() : own.get();
    }

    Result rename_or_link() {
        const std::string_view path = path_in(call_, kind_.destination);
        const Entry to =
            view_.find(folder_in(call_, kind_.destination), without_end_slashes(path), Link::keep);
        if (path.ends_with('/') && entry_.exists() && !entry_.is_folder()) {
            return -ENOTDIR;
        }
        if (to.error != 0 || path.empty()) {
            return path.empty() ? -ENOENT : to.error;
        }
        if (entry_.is_shared && to.is_shared && entry_.is_found_by_kernel &&
            to.is_found_by_kernel) {
            return as_it_is;
        }
        return kind_.action == Action::rename
                   ? rename_entry(view_, entry_, to, kind_.flags_in(call_))
                   : link_as(to);
    }

    [[nodiscard]] long link_as(const Entry& to) const {
        if (!entry_.is_shared && (!entry_.exists() || entry_.is_folder())) {
            return entry_.exists() ? -EPERM : -ENOENT;
        }
        long error = to.exists() ? -EEXIST : prepare_parent(view_, to);
        // A second name for a real file would be a way to write to that file, so it is copied.
        error =
            error != 0 || entry_.is_shared ? error : copy_to_own_layer(view_, entry_, Copy::whole);
        return error != 0 ? error
                          : real_call(SYS_linkat, AT_FDCWD, place_to_write(view_, entry_).c_str(),
                                      AT_FDCWD, place_to_write(view_, to).c_str(),
                                      entry_.exists() ? 0 : AT_SYMLINK_FOLLOW);
    }

    const View& view_;
    const FileCall& kind_;
    SystemCall call_;
    std::string_view path_;
    Entry entry_;
};

}  // namespace

std::optional<long> redirect(const View& view, const FileCall& kind, const SystemCall& call) {
    if (path_in(call, kind.file).empty()) {
        const bool has_no_path =
            kind.file.path == no_argument || call.pointer<char>(kind.file.path) == nullptr;
        const bool means_descriptor =
            kind.file.folder != no_argument &&
            (kind.action == Action::change || kind.action == Action::link) &&
            (has_no_path || (kind.flags_in(call) & AT_EMPTY_PATH) != 0);
        if (!means_descriptor) {
            return as_it_is;  // It only reads an open file's status, or the kernel refuses it.
        }
    }
    return Redirection(view, kind, call).result();
}

}  // namespace twinrun::files
