#include "core/analysis/paths/module_tree.h"

#include <algorithm>

namespace twinrun {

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

ModuleTree::Id ModuleTree::add(const std::string& name) {
    if (const auto known = find(name)) {
        return *known;
    }
    Id parent = root;
    for (const std::string_view path : path_to(name)) {
        const auto [entry, is_new] = ids_.try_emplace(std::string(path), nodes_.size());
        if (is_new) {
            nodes_.push_back({entry->first, parent, nodes_[parent].children.size()});
            nodes_[parent].children.push_back(entry->second);
        }
        parent = entry->second;
    }
    return parent;
}

std::optional<ModuleTree::Id> ModuleTree::find(const std::string& name) const {
    const auto found = ids_.find(name);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

std::string ModuleTree::own_name(Id id) const {
    const Node& node = nodes_[id];
    std::string rest = node.path.substr(nodes_[node.parent].path.size());
    if (node.parent == root) {
        return rest;
    }
    if (rest.starts_with('#')) {
        return "call " + rest.substr(1);
    }
    if (rest.starts_with('[') && rest.ends_with(']')) {
        return "output " + rest.substr(1, rest.size() - 2);
    }
    if (rest == " (no grad)") {
        return "call without gradients";
    }
    return rest.find_first_of("./ ") == 0 ? rest.substr(1) : rest;
}

}  // namespace twinrun
