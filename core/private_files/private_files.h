#pragma once

// A run's private files are layers as in overlayfs, but kept in user space, since overlayfs needs a
// user namespace, which Docker and Ubuntu deny. A preloaded library takes the C library's calls,
// and passes a read of an untouched file straight to the kernel.
//
// A seccomp filter stops every other call on a path, and the launcher makes that call with the same
// code. Landlock could only refuse such a call, and safetensors makes one in every save.

#include <filesystem>
#include <memory>

#include "core/base/file.h"
#include "core/base/scope.h"
#include "core/plan/probe_settings.h"
#include "core/private_files/view/view.h"

namespace twinrun {

/// The launcher's side of one run's private files: the layer that takes all of the run's writes.
/// The destructor leaves the layer's folder, which the workspace's owner keeps or removes.
class PrivateFiles : Immovable {
public:
    struct Plan {
        std::filesystem::path layer;  ///< A new folder inside the workspace.
        std::filesystem::path
            workspace;                  ///< It is hidden from listings, and writes to it are real.
        std::filesystem::path library;  ///< The one to preload.
        std::vector<std::string> places;     ///< As `places_for` gives them.
        const PrivateFiles* twin = nullptr;  ///< The other run's, if this run sees its writes.
        /// A copy of the twin's layer from an earlier time, to be seen instead of that layer.
        std::filesystem::path twins_layer;
    };

    explicit PrivateFiles(const Plan& plan);

    /// Makes a program with these variables load the library, after any others that it preloads.
    void add_variables(Environment& variables) const;

    /// Makes the layer show no file at that absolute path. The real file stays.
    void hide(const std::filesystem::path& path) const;

    /// Moves `file` into the layer, which then shows it at that absolute path.
    void add(const std::filesystem::path& file, const std::filesystem::path& path) const;

    /// For a process of the run, or with 0 for this one.
    [[nodiscard]] files::View view_of(pid_t process) const;

    /// Call this now and then while the run goes on. If a process that cannot reach the shared
    /// names has joined the run, the others stop relying on those.
    void look_for_outsiders() const;

private:
    struct Unmap {
        void operator()(files::ChangedNames* names) const;
    };

    [[nodiscard]] std::string settings_text(const Plan& plan) const;

    File library_;
    File names_file_;
    std::unique_ptr<files::ChangedNames, Unmap> names_;
    std::string words_;
    files::ViewSettings settings_;
};

/// Where a layer has the file that its run wrote as that absolute path.
std::filesystem::path written_in(const std::filesystem::path& layer,
                                 const std::filesystem::path& path);

}  // namespace twinrun
