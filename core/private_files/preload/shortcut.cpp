// Reading a file that the run has not touched must cost no more than it does without twinrun. So
// such a read makes the one system call that the program asked for, and no walk through the layers.

#include "core/base/checksum.h"
#include "core/private_files/preload/interposing.h"
#include "core/private_files/view/listing.h"
#include "core/private_files/view/redirect.h"

namespace twinrun::files {
namespace {

/// Hashes of folders' paths, as the program spells them, that are known to lead to real folders.
std::array<std::atomic<std::uint64_t>, std::size_t{1} << 17> real_folders;
std::atomic<std::uint64_t> changes_of_folder;

/// Not inlined, so that the quick way does not pay for the walk's buffers.
[[gnu::noinline]] bool leads_to_real_folder(std::string_view folder) {
    const Entry entry = own_view().find(AT_FDCWD, folder, Link::follow);
    return entry.is_found_by_kernel && entry.is_folder() && !entry.is_behind_descriptor;
}

/// Whether the kernel and the run agree on the folder that the path's last name is in.
bool is_in_real_folder(int start, std::string_view path) {
    const std::string_view folder = path.substr(0, path.size() - name_in(path).size());
    if (folder.empty() || (start != AT_FDCWD && !path.starts_with('/'))) {
        return folder.empty();
    }
    const ChangedNames& names = *own_view().names();
    const std::uint64_t key = fold(hash_of(folder), names.rerouted_folders + changes_of_folder);
    std::atomic<std::uint64_t>& slot = real_folders[key % real_folders.size()];
    if (slot == key) {
        return true;
    }
    const bool is_real = leads_to_real_folder(folder);
    if (is_real) {
        slot = key;
    }
    return is_real;
}

/// A link may lead to a file that the run has changed. So the call is made without following one,
/// and nothing is returned if it met one.
std::optional<long> run_unless_link(const FileCall& kind, SystemCall call) {
    if (kind.action == Action::open && (kind.flags_in(call) & O_PATH) == 0) {
        call.arguments[kind.flags] |= O_NOFOLLOW;
        const long result = call.run();
        return result == -ELOOP || result == -ENOTDIR ? std::nullopt : std::optional(result);
    }
    if (kind.action != Action::read_status) {
        return std::nullopt;
    }
    if (call.number == SYS_stat) {
        call.number = SYS_lstat;
    } else {
        call.arguments[kind.flags] |= AT_SYMLINK_NOFOLLOW;
    }
    const long result = call.run();
    const int status = kind.buffer.pointer;
    const bool is_link = result == 0 && S_ISLNK(call.number == SYS_statx
                                                    ? call.pointer<struct statx>(status)->stx_mode
                                                    : call.pointer<struct stat>(status)->st_mode);
    return is_link ? std::nullopt : std::optional(result);
}

}  // namespace

std::optional<long> read_if_untouched(const FileCall& kind, const SystemCall& call) {
    const View& view = own_view();
    const int start = folder_in(call, kind.file);
    const std::string_view path = path_in(call, kind.file);
    const std::string_view name = name_in(path);
    // An unchanged name can be hidden only by a changed link above it, since removing a real folder
    // marks every name in that folder as changed.
    if (name.empty() || is_dot_or_dots(name) || view.may_have_changed(name) ||
        (view.names()->has_changed_a_link && !is_in_real_folder(start, path))) {
        return std::nullopt;
    }
    const auto result =
        kind.link_rule(call) == Link::keep ? call.run() : run_unless_link(kind, call);
    // What the kernel does not find may lie behind a private link or folder.
    return result >= 0 || (result && is_in_real_folder(start, path)) ? result : std::nullopt;
}

void forget_relative_paths() {
    ++changes_of_folder;
}

long run_in_view(const SystemCall& given) {
    const SystemCall call = without_creat(given);
    const FileCall& kind = *find_file_call(call.number);
    auto result = kind.only_reads(call) ? read_if_untouched(kind, call) : std::nullopt;
    result = result ? result : redirect(own_view(), kind, call);
    return result ? *result : call.run();
}

}  // namespace twinrun::files
