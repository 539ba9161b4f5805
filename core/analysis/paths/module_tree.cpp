#include "core/analysis/paths/module_tree.h"

#include <algorithm>
#include <span>

namespace twinrun {
namespace {

ModuleTree::Node node_for(const std::string& path, const std::string& parent) {
    const std::string rest = path.substr(parent.size());
    if (parent.empty()) {
        return {path, rest};
    }
    if (rest.starts_with('#')) {
        return {path, "call " + rest.substr(1), false};
    }
    if (rest.starts_with('[') && rest.ends_with(']')) {
        return {path, "output " + rest.substr(1, rest.size() - 2), false};
    }
    if (rest == " (no grad)") {
        return {path, "no-grad call", false};
    }
    return {path, rest.find_first_of("./ ") == 0 ? rest.substr(1) : rest};
}

}  // namespace

std::vector<std::string_view> path_to(std::string_view name) {
    constexpr std::size_t deepest = 24;
    // After modules and ranks come a further call, a further output, and " (no grad)".
    constexpr std::string_view separators = "./#[";
    std::vector<std::string_view> path;
    for (std::size_t end = 1; end + 1 < name.size() && path.size() < deepest; ++end) {
        if (separators.find(name[end]) != std::string_view::npos ||
            name.substr(end).starts_with(" (")) {
            path.push_back(name.substr(0, end));
        }
    }
    path.push_back(name);
    return path;
}

bool is_within(std::string_view name, std::string_view module) {
    return name.starts_with(module) && std::ranges::count(path_to(name), module) > 0;
}

ModuleTree::Id ModuleTree::append(Node node, Id parent) {
    node.parent = parent;
    node.place = nodes_[parent].children.size();
    nodes_[parent].children.push_back(nodes_.size());
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
}

ModuleTree::Id ModuleTree::add(const std::string& name) {
    Id id = find(name).value_or(root);
    if (id == root) {
        for (const std::string_view path : path_to(name)) {
            const auto [entry, is_new] = ids_.try_emplace(std::string(path), nodes_.size());
            id = is_new ? append(node_for(entry->first, nodes_[id].path), id) : entry->second;
        }
    }
    nodes_[id].is_layer = true;
    return id;
}

std::optional<ModuleTree::Id> ModuleTree::find(const std::string& name) const {
    const auto found = ids_.find(name);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

ModuleTree ModuleTree::without_wrappers() const {
    std::vector<std::size_t> modules_in(size());
    for (const Node& node : std::span(nodes_).subspan(1)) {
        modules_in[node.parent] += node.is_module ? 1 : 0;
    }
    // A layer whose one part is a leaf, as a norm and its weight, is no wrapper.
    std::vector<bool> is_wrapper(size());
    for (Id id = 1; id < size(); ++id) {
        const Id parent = nodes_[id].parent;
        if (parent != root && nodes_[id].is_module && modules_in[parent] == 1) {
            is_wrapper[parent] = !nodes_[parent].is_layer || modules_in[id] > 0;
        }
    }
    ModuleTree folded;
    std::vector<Id> new_ids(size(), root);
    for (Id id = 1; id < size(); ++id) {
        Node node = nodes_[id];
        const Node& parent = nodes_[node.parent];
        const bool is_only_call = node.parent != root && !node.is_module && !parent.is_layer &&
                                  parent.children.size() == modules_in[node.parent] + 1;
        new_ids[id] = new_ids[node.parent];
        if (is_wrapper[node.parent] && node.is_module) {
            Node& shared = folded.nodes_[new_ids[id]];
            shared.name += node.path.substr(parent.path.size());
            shared.path = node.path;
        } else if (is_wrapper[node.parent]) {
            is_wrapper[id] = true;  // A wrapper's calls get no rows, and nor do their outputs.
        } else if (!is_only_call) {
            node.children.clear();
            new_ids[id] = folded.append(std::move(node), new_ids[id]);
        }
        folded.ids_[nodes_[id].path] = new_ids[id];
    }
    return folded;
}

}  // namespace twinrun
