#include "core/analysis/rounding/layer_links.h"

#include <cmath>
#include <limits>

#include "core/analysis/rounding/magnitudes.h"
#include "core/base/collect.h"

namespace twinrun {
namespace {

using Names = std::vector<LayerName>;

/// Weights that began alike are no further apart than this after one step.
constexpr double one_step_apart = 0.05;

/// Links one role's families that have no link yet. Each method takes what the earlier ones left.
class Linker {
public:
    Linker(const RunSteps& runs, Role role, std::array<Names, 2> names, double epsilon)
        : runs_(runs),
          role_(role),
          names_(std::move(names)),
          left_(names_),
          tolerance_(std::min(64 * epsilon, one_step_apart)) {}

    std::vector<Link> link_all(const std::vector<Link>& of_weights) {
        if (!std::ranges::is_permutation(left_[0], left_[1])) {
            // A name may have moved on to another layer, as in an nn.Sequential with one more.
            link_by_name([&](const LayerName& name) { return apart(name, name) <= tolerance_; });
            link_by_values();
        }
        link_by_name([&](const LayerName& name) { return fit(name, name); });
        if (role_ == Role::output) {
            link_fused_modules(of_weights);
            link_last_outputs();
        }
        link_in_order();
        if (role_ == Role::parameter) {
            link_fused_weights();
        }
        return std::move(links_);
    }

private:
    [[nodiscard]] Pieces pieces(std::size_t run, const LayerName& name) const {
        return runs_[run]->pieces_of({name, role_});
    }

    [[nodiscard]] std::vector<TensorPair> pairs_of(const Link& link,
                                                   std::optional<Role> role = {}) const {
        return pair_pieces(runs_[0]->pieces_of(link.names[0], role.value_or(role_)),
                           runs_[1]->pieces_of(link.names[1], role.value_or(role_)),
                           {.is_rearranged = link.is_rearranged});
    }

    [[nodiscard]] bool have_one_size(const LayerName& a, const LayerName& b) const {
        const std::array all{pieces(0, a), pieces(1, b)};
        return elements_in(all[0]) == elements_in(all[1]) ||
               elements_in({all[0].front()}) == elements_in({all[1].front()});
    }

    [[nodiscard]] bool fit(const LayerName& a, const LayerName& b) const {
        return role_ == Role::loss || have_one_size(a, b) || !pairs_of({{{{a}, {b}}}}).empty();
    }

    [[nodiscard]] bool are_close(const Link& link, std::optional<Role> role = {}) const {
        const auto pairs = pairs_of(link, role);
        return !pairs.empty() && pairs.front().relative() <= one_step_apart;
    }

    /// The relative distance of their first records' sketches. Many weights begin as zeros or
    /// ones, so for a weight its gradient counts too.
    [[nodiscard]] double apart(const LayerName& a, const LayerName& b) const {
        double largest = 0;
        for (const Role role : {role_, role_ == Role::parameter ? Role::gradient : role_}) {
            const std::array all{runs_[0]->pieces_of({a, role}), runs_[1]->pieces_of({b, role})};
            if (all[0].empty() || all[1].empty()) {
                continue;
            }
            const auto& [x, y] = std::tie(*all[0].front()->record, *all[1].front()->record);
            if (elements_in(x.operand) != elements_in(y.operand)) {
                return std::numeric_limits<double>::infinity();
            }
            largest = std::max(largest, share(sketched_distance(x.summary, y.summary),
                                              std::max(x.summary.norm, y.summary.norm)));
        }
        return largest;
    }

    [[nodiscard]] bool is_left(std::size_t run, const LayerName& name) const {
        return std::ranges::count(left_[run], name) > 0;
    }

    void add(Link link) {
        for (const std::size_t run : {0, 1}) {
            for (const LayerName& name : link.names[run]) {
                std::erase(left_[run], name);
            }
        }
        links_.push_back(std::move(link));
    }

    void add(const LayerName& a, const LayerName& b) {
        Link link{{{{a}, {b}}}};
        const auto& shape = pieces(0, a).front()->record->operand.layout->shape;
        if (role_ == Role::parameter && shape && shape->size() == 2 &&
            shape->front() == shape->back() && apart(a, b) > 0.5 && !are_close(link)) {
            const auto turned = pairs_of({link.names, true});
            link.is_rearranged =
                !turned.empty() && turned.front().relative() <= std::max(tolerance_, 1e-4);
        }
        add(std::move(link));
    }

    void link_by_name(const auto& are_alike) {
        for (const LayerName& name : Names(left_[0])) {
            if (is_left(1, name) && are_alike(name)) {
                add(name, name);
            }
        }
    }

    void link_by_values() {
        for (const LayerName& a : Names(left_[0])) {
            // Two tensors of zeros match by chance, which is no reason to link them.
            if (left_[1].empty() || pieces(0, a).front()->record->summary.norm == 0) {
                continue;
            }
            const auto distances =
                collect(left_[1], [&](const LayerName& b) { return apart(a, b); });
            if (const auto nearest = std::ranges::min_element(distances); *nearest <= tolerance_) {
                add(a, LayerName(left_[1][nearest - distances.begin()]));
            }
        }
    }

    /// The modules that own fused weights have fused outputs.
    void link_fused_modules(const std::vector<Link>& of_weights) {
        for (const Link& weights : of_weights) {
            Link link;
            bool are_left = true;
            for (const std::size_t run : {0, 1}) {
                for (const LayerName& weight : weights.names[run]) {
                    link.names[run].emplace_back(Symbol(owner_of(weight)));
                    are_left &= is_left(run, link.names[run].back());
                }
            }
            if (are_left && !pairs_of(link).empty()) {
                add(std::move(link));
            }
        }
    }

    /// The outermost module goes by its class's name, which a port may well change.
    void link_last_outputs() {
        std::array<LayerName, 2> last;
        for (const std::size_t run : {0, 1}) {
            for (const LayerName& name : runs_[run]->names_of(role_)) {
                last[run] = name->output == 0 && !is_read_out(name.text()) ? name : last[run];
            }
        }
        if (is_left(0, last[0]) && is_left(1, last[1]) && fit(last[0], last[1])) {
            add(last[0], last[1]);
        }
    }

    /// For each linked family, and for the start: the unlinked ones that come right after it.
    [[nodiscard]] std::unordered_map<Symbol, Names> stretches(std::size_t run) const {
        std::unordered_map<Symbol, Names> after;
        Symbol anchor;
        for (const LayerName& name : names_[run]) {
            if (!is_left(run, name)) {
                anchor = name.symbol();
            } else if (!is_read_out(name.text())) {
                after[anchor].push_back(name);
            }
        }
        return after;
    }

    /// Where both runs have the same sizes left over at the same place, only the names differ.
    void link_in_order() {
        std::array after{stretches(0), stretches(1)};
        std::vector<std::pair<Symbol, Symbol>> anchors{{}};
        for (const Link& link : links_) {
            anchors.emplace_back(link.names[0].back().symbol(), link.names[1].back().symbol());
        }
        for (const auto& [in_a, in_b] : anchors) {
            const auto& [a, b] = std::tie(after[0][in_a], after[1][in_b]);
            if (std::ranges::equal(a, b, std::bind_front(&Linker::have_one_size, this))) {
                for (std::size_t at = 0; at < a.size(); ++at) {
                    add(a[at], b[at]);
                }
            }
        }
    }

    /// Takes weights of one number of axes from the front of both lists until they hold as many
    /// elements, and links them if they also hold the same values.
    void link_fused_weights() {
        std::map<std::size_t, std::array<Names, 2>> by_axes;
        for (const std::size_t run : {0, 1}) {
            for (const LayerName& name : left_[run]) {
                const auto& shape = pieces(run, name).front()->record->operand.layout->shape;
                by_axes[shape ? shape->size() : 0][run].push_back(name);
            }
        }
        for (const auto& [axes, names] : by_axes) {
            Link link;
            std::array<std::size_t, 2> next{};
            double lead_of_a = 0;
            for (std::size_t run = 0; next[run] < names[run].size(); run = lead_of_a > 0 ? 1 : 0) {
                const LayerName& name = link.names[run].emplace_back(names[run][next[run]++]);
                lead_of_a += elements_in({pieces(run, name).front()}) * (run == 0 ? 1 : -1);
                if (lead_of_a == 0) {
                    add_if_close(std::exchange(link, {}));
                }
            }
        }
        add_if_close({left_});  // As when one run keeps all of its weights in one flat tensor.
    }

    /// A bias begins at zero, and after Adam's first update holds only its gradient's signs. Those
    /// may be noise, as for attention's keys, so the gradients can speak for it.
    void add_if_close(Link link) {
        if (!link.names[0].empty() && !link.names[1].empty() &&
            (are_close(link) || are_close(link, Role::gradient))) {
            add(std::move(link));
        }
    }

    RunSteps runs_;
    Role role_;
    std::array<Names, 2> names_;
    std::array<Names, 2> left_;
    double tolerance_;
    std::vector<Link> links_;
};

}  // namespace

void LayerLinks::learn(const RunSteps& runs, double epsilon) {
    for (const Role role : {Role::loss, Role::parameter, Role::buffer, Role::output}) {
        std::array<Names, 2> unlinked;
        bool has_news = false;
        for (const std::size_t run : {0, 1}) {
            for (const LayerName& name : runs[run]->names_of(role)) {
                has_news |= seen_[run].insert({name, role}).second;
                if (!linked_[run].contains({name, role})) {
                    unlinked[run].push_back(name);
                }
            }
        }
        if (!has_news) {
            continue;
        }
        for (Link& link : Linker(runs, role, unlinked, epsilon).link_all(links_[Role::parameter])) {
            for (const std::size_t run : {0, 1}) {
                for (const LayerName& name : link.names[run]) {
                    linked_[run].insert({name, role});
                }
            }
            links_[role].push_back(std::move(link));
        }
    }
}

void LayerLinks::drop(const LayerKey& family_in_a) {
    std::erase_if(links_[family_in_a.role],
                  [&](const Link& link) { return link.names[0].front() == family_in_a.name; });
}

std::string owner_of(const LayerName& tensor) {
    const std::size_t dot = tensor->name.rfind('.');
    return dot == std::string::npos ? "" : tensor->name.substr(0, dot);
}

}  // namespace twinrun
