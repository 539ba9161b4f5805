#include "core/private_files/private_files.h"

#include <sys/mman.h>

#include <random>

#include "core/base/text.h"
#include "core/private_files/view/changes.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;
using files::ChangedNames;

/// A path by which the launcher's descendants can open one of its files.
std::string link_to(const File& file) {
    return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fileno(file.get()));
}

/// In memory, so that it works on any disk and leaves nothing behind. Its name is unique, since a
/// process on another machine may find a link of the same path that belongs to another program.
File make_names_file() {
    const std::string name = "twinrun-" + std::to_string(std::random_device()());
    File file(fdopen(memfd_create(name.c_str(), MFD_CLOEXEC), "r+"));
    if (!file || ftruncate(fileno(file.get()), sizeof(ChangedNames)) != 0) {
        throw cannot("set up", "the run's private files", describe_errno());
    }
    return file;
}

ChangedNames* map_names(const File& file) {
    void* const memory = mmap(nullptr, sizeof(ChangedNames), PROT_READ | PROT_WRITE, MAP_SHARED,
                              fileno(file.get()), 0);
    if (memory == MAP_FAILED) {
        throw std::bad_alloc();
    }
    return static_cast<ChangedNames*>(memory);
}

void make_layer(const std::string& layer, const std::string& settings) {
    for (const std::string_view part :
         {files::written_folder, files::removed_folder, files::copying_folder}) {
        if (std::error_code error; !fs::create_directories(layer + std::string(part), error)) {
            throw cannot("write", layer, error.message());
        }
    }
    const File file = open_file(layer + std::string(files::settings_file), "wb");
    if (std::fwrite(settings.data(), 1, settings.size(), file.get()) != settings.size() ||
        std::fflush(file.get()) != 0) {
        throw cannot("write", layer, describe_errno());
    }
}

}  // namespace

PrivateFiles::PrivateFiles(const Plan& plan)
    : library_(open_file(plan.library, "rb")),
      names_file_(make_names_file()),
      names_(map_names(names_file_)),
      words_(settings_text(plan)),
      settings_(words_) {
    make_layer(std::string(settings_.own_layer), words_);
    if (plan.twin != nullptr) {
        names_->add_all_of(*plan.twin->names_);
    }
    // A program that copies its own folder would otherwise copy its copies, without end.
    const files::View view = view_of(0);
    files::Entry workspace =
        view.find(AT_FDCWD, files::Path{files::parent_of(settings_.workspace), "/"}.text(),
                  files::Link::keep);
    workspace.parents_layers = workspace.layers;
    workspace.path = {settings_.workspace};
    if (workspace.is_folder() && !workspace.is_shared &&
        (prepare_parent(view, workspace) != 0 || hide_lower_layers(view, workspace) != 0)) {
        throw Error("Cannot set up the run's private files in " + plan.layer.string() + ".");
    }
}

std::string PrivateFiles::settings_text(const Plan& plan) const {
    // LD_PRELOAD splits at spaces and colons, and has no way to quote them.
    const bool is_plain = plan.library.string().find_first_of(" :") == std::string::npos;
    std::string twins_layer(plan.twin != nullptr ? plan.twin->settings_.own_layer : "");
    if (!plan.twins_layer.empty()) {
        twins_layer = fs::weakly_canonical(absolute(plan.twins_layer));
    }
    std::vector<std::string> words{fs::weakly_canonical(absolute(plan.layer)),
                                   twins_layer,
                                   fs::canonical(plan.workspace),
                                   is_plain ? plan.library.string() : link_to(library_),
                                   link_to(names_file_),
                                   fs::read_symlink(link_to(names_file_))};
    words.insert(words.end(), plan.places.begin(), plan.places.end());
    return join(words, {"\0", 1}) + '\0';
}

void PrivateFiles::add_variables(Environment& variables) const {
    std::string& preloaded =
        variables.try_emplace("LD_PRELOAD", current_environment()["LD_PRELOAD"]).first->second;
    preloaded.append(preloaded.empty() ? "" : " ").append(settings_.library);
    variables[files::layer_variable] = settings_.own_layer;
}

void PrivateFiles::hide(const fs::path& path) const {
    const files::View view = view_of(0);
    const files::Entry entry = view.find(AT_FDCWD, path.string(), files::Link::keep);
    if (entry.exists() && (entry.is_shared || prepare_parent(view, entry) != 0 ||
                           hide_lower_layers(view, entry) != 0)) {
        throw Error("a run cannot have its own view of " + path.string());
    }
}

void PrivateFiles::add(const fs::path& file, const fs::path& path) const {
    const files::View view = view_of(0);
    fs::path part;
    for (const fs::path& name : path) {
        part /= name;
        const files::Entry entry = view.find(AT_FDCWD, part.string(), files::Link::keep);
        if (part != path && entry.is_folder()) {
            continue;
        }
        if (entry.is_shared || prepare_parent(view, entry) != 0 ||
            hide_lower_layers(view, entry) != 0) {
            throw Error("a run cannot have its own view of " + part.string());
        }
        const fs::path place = place_to_write(view, entry).c_str();
        part == path ? fs::rename(file, place) : static_cast<void>(fs::create_directory(place));
    }
}

files::View PrivateFiles::view_of(pid_t process) const {
    return {settings_, names_.get(), process};
}

void PrivateFiles::look_for_outsiders() const {
    if (access(files::Path{settings_.own_layer, files::outsider_file}.c_str(), F_OK) == 0) {
        names_->add_every_name();
    }
}

void PrivateFiles::Unmap::operator()(ChangedNames* names) const {
    munmap(names, sizeof(ChangedNames));
}

fs::path written_in(const fs::path& layer, const fs::path& path) {
    return layer.string() + std::string(files::written_folder) + path.string();
}

}  // namespace twinrun
