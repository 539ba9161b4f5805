#pragma once

// The files as one run sees them. Up to three layers lie on top of each other: what the run has
// written, what the other run has written, and the real files. A path leads to the highest layer
// that has it, and folders are merged. Only the run's own layer is ever changed.
//
// This folder is compiled twice: into the library that is preloaded into the run, and into the
// launcher, whose supervisor serves the calls that bypass that library. It throws nothing, and only
// listing a folder allocates. Errors are negated error numbers, as the kernel returns them.

#include <fcntl.h>
#include <sys/stat.h>

#include <bitset>

#include "core/private_files/view/changed_names.h"
#include "core/private_files/view/view_settings.h"

namespace twinrun::files {

/// From the top down.
enum Layer : std::uint8_t { own_layer, twins_layer, real_layer, layer_count };
using Layers = std::bitset<layer_count>;

/// What is at one path.
struct Found {
    mode_t type = 0;  ///< As in S_IFREG, or 0 if there is nothing.
    Layers layers;    ///< Several for a merged folder.
    bool was_removed = false;
    long error = 0;  ///< Set if the real files could not be looked at.

    [[nodiscard]] bool exists() const { return type != 0; }
    [[nodiscard]] bool is_folder() const { return type == S_IFDIR; }
    [[nodiscard]] bool is_merged() const { return layers.count() > 1; }
    [[nodiscard]] Layer top() const;
    [[nodiscard]] Layer bottom() const;
};

/// Where a path leads. If a folder on the way is missing, `error` says so.
struct Entry : Found {
    Path path;  ///< Absolute and free of links, as the run sees it. Empty for the root.
    Layers parents_layers;
    bool is_shared = false;  ///< Writes to it are real.
    /// The kernel would arrive at the same place with the path as the program gave it.
    bool is_found_by_kernel = true;
    bool is_behind_descriptor = false;  ///< The way led through a link such as /proc/self/fd/3.
};

/// What to do if the last name of a path is a link.
enum class Link : std::uint8_t {
    keep,
    follow,
    /// Follows it, unless it is one like /proc/self/fd/3, which the kernel can follow even to a
    /// file that has been removed.
    follow_to_read
};

/// A view as one process has it, since relative paths and /proc/self depend on the process.
class View {
public:
    /// `names` may be null, which is slower. `process` is 0 for this process.
    View(const ViewSettings& settings, ChangedNames* names, pid_t process = 0)
        : settings_(&settings), names_(names), process_(process) {}

    /// `folder` is a descriptor or AT_FDCWD. With an empty path, it finds that descriptor's file.
    [[nodiscard]] Entry find(int folder, std::string_view path, Link link) const;

    [[nodiscard]] Found root() const;

    /// Looks for a path whose parent is a folder in those layers. It follows no link.
    [[nodiscard]] Found look_at(std::string_view path, Layers layers) const;

    /// The real path at which that layer keeps a path of the view.
    [[nodiscard]] Path place_in(Layer layer, std::string_view path) const;

    /// The real path to read. For a merged folder that is the lowest, so that its inode and its
    /// name stay the same when the run first writes into it.
    [[nodiscard]] Path place_of(const Entry& entry) const;

    /// The opposite of `place_in`, for paths that the kernel hands out, such as the current folder.
    [[nodiscard]] std::string_view as_seen(std::string_view place) const;

    /// The file whose existence says that this layer has removed the path from those below it.
    [[nodiscard]] Path removal_mark(Layer layer, std::string_view path) const;

    [[nodiscard]] bool may_have_changed(std::string_view name) const {
        return names_ == nullptr || names_->may_contain(name);
    }

    /// As in "/proc/self/fd/3".
    [[nodiscard]] Path descriptor_link(int descriptor) const;

    [[nodiscard]] const ViewSettings& settings() const { return *settings_; }
    [[nodiscard]] ChangedNames* names() const { return names_; }
    [[nodiscard]] bool is_of_this_process() const { return process_ == 0; }

private:
    class Walk;

    [[nodiscard]] std::string_view folder_of(Layer layer) const;
    [[nodiscard]] Path process_folder() const;

    const ViewSettings* settings_;
    ChangedNames* names_;
    pid_t process_;
};

long read_link(const Path& link, Path& target);

}  // namespace twinrun::files
