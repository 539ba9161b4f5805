#pragma once

// The hierarchy of a model, which the names of its layers spell out.

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace twinrun {

/// The names of the modules around it, outermost first, and then its own. For "rank1/h.3#2" these
/// are "rank1", "rank1/h", "rank1/h.3" and "rank1/h.3#2". They point into `name`.
std::vector<std::string_view> path_to(std::string_view name);

/// Whether `name` is that module, or lies inside it.
bool is_within(std::string_view name, std::string_view module);

class ModuleTree {
public:
    /// A parent's id is lower than its children's.
    using Id = std::size_t;
    static constexpr Id root = 0;

    struct Node {
        std::string path;
        std::string name;  ///< What its path adds to its parent's, as in "attn", "3" or "call 2".
        bool is_module = true;  ///< Or else one of its parent's further calls or outputs.
        bool is_layer = false;  ///< It was added itself, and not only on the way to another.
        Id parent = root;
        std::size_t place = 0;  ///< Among its parent's children.
        std::vector<Id> children;
    };

    /// Adds whatever is missing on the way to that name, and returns the name's own node.
    Id add(const std::string& name);

    [[nodiscard]] std::optional<Id> find(const std::string& name) const;
    [[nodiscard]] const Node& operator[](Id id) const { return nodes_[id]; }
    [[nodiscard]] std::size_t size() const { return nodes_.size(); }

    /// The same tree without the levels that add nothing. A module that holds just one other shares
    /// that one's node, as in peft's "base_model.model". A module that is called only without
    /// gradients shares the node of that call. `find` still knows every name.
    [[nodiscard]] ModuleTree without_wrappers() const;

private:
    Id append(Node node, Id parent);

    std::vector<Node> nodes_{1};
    std::unordered_map<std::string, Id> ids_;
};

}  // namespace twinrun
