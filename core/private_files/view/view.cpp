#include "core/private_files/view/view.h"

#include <unistd.h>

#include <cerrno>

#include "core/private_files/view/system_call.h"

namespace twinrun::files {
namespace {

constexpr int most_links = 40;  // The kernel's own limit.

/// A link in /proc may stand for a pipe, a socket or a file that has no name any more.
bool names_a_file(std::string_view target) {
    return target.starts_with('/') && !target.ends_with(" (deleted)");
}

/// Whether a link in /proc stands for something that a process has open, unlike /proc/self.
bool is_descriptor_link(std::string_view path) {
    return is_inside(path, "/proc") && parent_of(path) != "/proc";
}

/// Takes the first name off the front of a path. Empty if there is none.
std::string_view take_name(std::string_view& path) {
    path.remove_prefix(std::min(path.size(), path.find_first_not_of('/')));
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(name.size());
    return name;
}

}  // namespace

/// Follows a path name by name, as the kernel does, but through all layers.
class View::Walk {
public:
    Walk(const View& view, Link link, Entry& entry) : view_(&view), link_(link), entry_(&entry) {}

    void begin_at(int folder, std::string_view path) {
        if (path.starts_with('/')) {
            pending_ = {path};
            return;
        }
        const Path start = folder == AT_FDCWD ? Path(view_->process_folder().append("/cwd"))
                                              : view_->descriptor_link(folder);
        if (read_link(start, pending_) < 0) {
            entry_->error = -EBADF;
        } else if (names_a_file(pending_.text())) {
            pending_.append(path.empty() ? "" : "/").append(path);
        } else if (path.empty()) {
            leave_to_kernel(start.text());
        } else {
            entry_->error = pending_.text().starts_with('/') ? -ENOENT : -ENOTDIR;
        }
    }

    /// A link or ".." makes it start again from the root, with the path that those stand for.
    void go_to_the_end() {
        while (entry_->error == 0 && !entry_->is_shared && !walk_from_root()) {
        }
        entry_->is_shared |= entry_->error == 0 && entry_->parents_layers[real_layer] &&
                             (!entry_->exists() || entry_->bottom() == real_layer) &&
                             !entry_->was_removed &&
                             view_->settings().is_shared(entry_->path.text());
    }

private:
    /// Returns false if it has to start again.
    bool walk_from_root() {
        std::string_view rest = view_->as_seen(pending_.text());
        entry_->is_found_by_kernel &= rest.size() == pending_.size();
        if (is_inside(rest, view_->settings().workspace) &&
            rest.find("/..") == std::string_view::npos) {
            leave_to_kernel(rest);
            return true;
        }
        stand_at_root();
        while (!rest.empty()) {
            if (!entry_->is_folder()) {
                // A missing "new/" is no error, since it may be about to be made.
                if (entry_->exists() || rest.find_first_not_of('/') != std::string_view::npos) {
                    entry_->error = entry_->exists() ? -ENOTDIR : -ENOENT;
                }
                return true;
            }
            const std::string_view name = take_name(rest);
            if (name == "..") {
                pending_ = {parent_of(entry_->path.text()), rest};
                return false;
            }
            if (!name.empty() && name != ".") {
                enter(name);
            }
            if (entry_->error != 0) {
                return true;
            }
            if (entry_->type == S_IFLNK && (!rest.empty() || link_ != Link::keep)) {
                follow_link(rest);
                return false;
            }
        }
        return true;
    }

    void stand_at_root() {
        static_cast<Found&>(*entry_) = view_->root();
        entry_->parents_layers = entry_->layers;
        entry_->path.cut_to(0);
    }

    void enter(std::string_view name) {
        entry_->parents_layers = entry_->layers;
        entry_->path.append("/").append(name);
        static_cast<Found&>(*entry_) = view_->look_at(entry_->path.text(), entry_->parents_layers);
        entry_->is_found_by_kernel &=
            entry_->exists() ? entry_->layers[real_layer] : !entry_->was_removed;
    }

    void follow_link(std::string_view rest) {
        const std::string_view link = entry_->path.text();
        Path target;
        if (++links_ > most_links) {
            entry_->error = -ELOOP;
        } else if (!view_->is_of_this_process() &&
                   (link == "/proc/self" || link == "/proc/thread-self")) {
            target = view_->process_folder();
        } else {
            entry_->error = read_link(view_->place_in(entry_->top(), link), target);
        }
        if (is_descriptor_link(link)) {
            entry_->is_behind_descriptor = true;
            if (!names_a_file(target.text()) || (rest.empty() && link_ == Link::follow_to_read)) {
                leave_to_kernel(Path{link, rest}.text());
                return;
            }
        }
        pending_ = target.text().starts_with('/') ? Path{target.text(), rest}
                                                  : Path{parent_of(link), "/", target.text(), rest};
    }

    void leave_to_kernel(std::string_view path) {
        static_cast<Found&>(*entry_) = {.layers = Layers().set(real_layer)};
        entry_->path = {path};
        entry_->is_shared = true;
    }

    const View* view_;
    Link link_;
    Entry* entry_;
    Path pending_;
    int links_ = 0;
};

Layer Found::top() const {
    if (layers[own_layer]) {
        return own_layer;
    }
    return layers[twins_layer] ? twins_layer : real_layer;
}

Layer Found::bottom() const {
    if (layers[real_layer] || layers.none()) {
        return real_layer;
    }
    return layers[twins_layer] ? twins_layer : own_layer;
}

Entry View::find(int folder, std::string_view path, Link link) const {
    Entry entry;
    Walk walk(*this, link, entry);
    walk.begin_at(folder, path);
    walk.go_to_the_end();
    return entry;
}

Found View::root() const {
    return {.type = S_IFDIR,
            .layers = Layers().set().set(twins_layer, !settings_->twins_layer.empty())};
}

Found View::look_at(std::string_view path, Layers layers) const {
    if (!may_have_changed(name_in(path))) {
        layers &= Layers().set(real_layer);
    }
    Found found;
    for (const Layer layer : {own_layer, twins_layer, real_layer}) {
        if (!layers[layer]) {
            continue;
        }
        struct stat status{};
        const long error = real_call(SYS_lstat, place_in(layer, path).c_str(), &status);
        if (error == 0 && found.exists() && !S_ISDIR(status.st_mode)) {
            break;
        }
        if (error == 0) {
            found.type = status.st_mode & S_IFMT;
            found.layers.set(layer);
        } else if (error != -ENOENT && !found.exists() &&
                   (layer == real_layer || error == -EACCES)) {
            found.error = error;
            found.was_removed = layer != real_layer;  // The real file must not stand in for it.
            break;
        }
        if (found.exists() && !found.is_folder()) {
            break;
        }
        if (layer != real_layer &&
            real_call(SYS_access, removal_mark(layer, path).c_str(), F_OK) == 0) {
            found.was_removed = true;
            break;
        }
    }
    return found;
}

std::string_view View::folder_of(Layer layer) const {
    return layer == own_layer ? settings_->own_layer : settings_->twins_layer;
}

Path View::place_in(Layer layer, std::string_view path) const {
    if (layer == real_layer) {
        return {path.empty() ? "/" : path};
    }
    return {folder_of(layer), written_folder, path};
}

Path View::place_of(const Entry& entry) const {
    return place_in(entry.bottom(), entry.path.text());
}

std::string_view View::as_seen(std::string_view place) const {
    for (const Layer layer : {own_layer, twins_layer}) {
        const std::string_view folder = folder_of(layer);
        if (!folder.empty() && place.starts_with(folder) &&
            is_inside(place.substr(folder.size()), written_folder)) {
            return place.substr(folder.size() + written_folder.size());
        }
    }
    return place;
}

Path View::removal_mark(Layer layer, std::string_view path) const {
    return Path{folder_of(layer), removed_folder, "/"}.append_number(hash_of(path));
}

Path View::process_folder() const {
    return is_of_this_process() ? Path{"/proc/thread-self"}
                                : Path{"/proc/"}.append_number(process_);
}

Path View::descriptor_link(int descriptor) const {
    return process_folder().append("/fd/").append_number(descriptor);
}

long read_link(const Path& link, Path& target) {
    const long size = real_call(SYS_readlink, link.c_str(), target.data(), PATH_MAX);
    target.cut_to(std::max(size, 0L));
    return std::min(size, 0L);
}

}  // namespace twinrun::files
