#include "core/analysis/rounding/step_pairs.h"

#include <cmath>
#include <set>

#include "core/analysis/rounding/magnitudes.h"

namespace twinrun {
namespace {

std::array<Pieces, 2> pieces_of(const RunSteps& runs, const Link& link, Role role) {
    return {runs[0]->pieces_of(link.names[0], role), runs[1]->pieces_of(link.names[1], role)};
}

double ranks_in(const Pieces& pieces) {
    std::set<Rank> ranks;
    for (const Piece* piece : pieces) {
        ranks.insert(piece->record->key.name->rank);
    }
    return static_cast<double>(ranks.size());
}

/// A program may divide by its micro-batches before the backward or after it, and DDP divides by
/// the ranks after it. Whether the division is made at all shows in the weights' gradients.
TensorPair pair_split_losses(const Pieces& a, const Pieces& b, double of_scalers) {
    const double ranks = ranks_in(b) / ranks_in(a);
    const double parts = static_cast<double>(b.size()) / static_cast<double>(a.size());
    const auto scaled = [&](double scale) { return pair_loss_sums(a, b, scale * of_scalers); };
    TensorPair pair =
        std::ranges::min({scaled(1), scaled(ranks), scaled(parts), scaled(parts / ranks)}, {},
                         &TensorPair::relative);
    // A sum over tokens may be divided by their number later. The gradients then decide.
    pair.is_a_guess = true;
    return pair;
}

/// How many times as large run B's tensors of that role typically are. It is 0 without any.
double typical_ratio(const RunSteps& runs, const std::vector<Link>& links, Role role) {
    std::vector<double> ratios;
    for (const Link& link : links) {
        const auto [a, b] = pieces_of(runs, link, role);
        if (a.size() == 1 && b.size() == 1) {
            const double ratio = b.front()->record->summary.norm / a.front()->record->summary.norm;
            if (std::isnormal(ratio)) {
                ratios.push_back(ratio);
            }
        }
    }
    return median_of(std::move(ratios));
}

/// A program may scale its loss without a GradScaler, and take that out of the weights' gradients.
std::optional<double> scale_by_hand(const RunSteps& runs, LayerLinks& links) {
    const auto is_about_one = [](double ratio) { return std::abs(ratio - 1) < 0.1; };
    const double scale = typical_ratio(runs, links.of(Role::loss), Role::loss);
    const bool is_scaled =
        std::abs(std::log2(scale)) > 0.9 &&
        is_about_one(typical_ratio(runs, links.of(Role::output), Role::output_gradient) / scale) &&
        is_about_one(typical_ratio(runs, links.of(Role::parameter), Role::gradient));
    return is_scaled ? std::optional(scale) : std::nullopt;
}

/// How many of run A's ops it took to make all of it. One that run A lacks comes last.
std::size_t place_of(const TensorPair& pair) {
    std::size_t place = pair.pieces[0].empty() ? std::numeric_limits<std::size_t>::max() : 0;
    for (const Piece* piece : pair.pieces[0]) {
        const bool is_read_later = piece->record->key.role == Role::gradient && piece->writer;
        place = std::max<std::size_t>(
            place, is_read_later ? piece->writer->op + 1 : piece->record->ops_before);
    }
    return place;
}

class Collector {
public:
    Collector(const RunSteps& runs, std::vector<TensorPair>& pairs) : runs_(runs), pairs_(&pairs) {}

    void add(const Link& link, Role role, double scale = 1) {
        if (const auto [a, b] = pieces_of(runs_, link, role); !a.empty() && !b.empty()) {
            append(pair_pieces(a, b, {scale, link.is_rearranged}));
        }
    }

    /// A fused optimizer is handed the gradients with the loss scale still in them.
    void add_gradients(const Link& link, double of_scalers) {
        const auto [a, b] = pieces_of(runs_, link, Role::gradient);
        auto pairs = pair_pieces(a, b, {1, link.is_rearranged});
        if (of_scalers != 1 && !pairs.empty() && pairs.front().relative() > 0.25) {
            auto scaled = pair_pieces(a, b, {of_scalers, link.is_rearranged});
            if (scaled.front().relative() < 0.25) {
                pairs = std::move(scaled);
            }
        }
        append(std::move(pairs));
    }

    void add_optimizer_state(const std::vector<Link>& of_weights) {
        std::unordered_map<std::string, const Link*> links;
        for (const Link& link : of_weights) {
            if (link.names[0].size() == 1 && link.names[1].size() == 1) {
                links.emplace(link.names[0].front()->name, &link);
            }
        }
        for (const LayerName& name : runs_[0]->names_of(Role::optimizer_state)) {
            if (const auto link = links.find(owner_of(name)); link != links.end()) {
                const LayerName counterpart({.name = link->second->names[1].front()->name +
                                                     name->name.substr(link->first.size())});
                add({{{{name}, {counterpart}}}, link->second->is_rearranged},
                    Role::optimizer_state);
            }
        }
    }

private:
    void append(std::vector<TensorPair> pairs) {
        std::ranges::move(pairs, std::back_inserter(*pairs_));
    }

    RunSteps runs_;
    std::vector<TensorPair>* pairs_;
};

}  // namespace

StepPairs::StepPairs(const RunSteps& runs, LayerLinks& links, const OptimizerSettings& settings,
                     bool trains)
    : loss_scale(settings.loss_scale() != 1 ? settings.loss_scale()
                                            : scale_by_hand(runs, links).value_or(1)) {
    Collector collector(runs, pairs);
    for (const Link& link : links.of(Role::output)) {
        if (!trains || !is_read_out(link.names[0].front().text())) {
            collector.add(link, Role::output);
        }
    }
    for (const Link& link : links.of(Role::loss)) {
        const auto [a, b] = pieces_of(runs, link, Role::loss);
        if (a.empty() || b.empty() || twinrun::are_split_alike(a, b)) {
            collector.add(link, Role::loss, loss_scale);
        } else {
            loss_scale = pairs.emplace_back(pair_split_losses(a, b, settings.loss_scale())).scale;
            are_split_alike = false;
        }
    }
    for (const Link& link : links.of(Role::output)) {
        collector.add(link, Role::output_gradient, loss_scale);
    }
    for (const Link& link : links.of(Role::parameter)) {
        collector.add_gradients(link, settings.loss_scale());
    }
    std::ranges::stable_sort(pairs, {}, place_of);

    for (const Role role : {Role::buffer, Role::parameter}) {
        for (const Link& link : links.of(role)) {
            collector.add(link, role);
        }
    }
    // Two kinds of optimizer may well mean different things by one name.
    if (settings.have_one_class()) {
        collector.add_optimizer_state(links.of(Role::parameter));
    }
}

}  // namespace twinrun
