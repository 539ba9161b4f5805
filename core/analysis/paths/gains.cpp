#include "core/analysis/paths/gains.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

#include "core/analysis/dataflow.h"
#include "core/analysis/paths/module_tree.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

/// How well the distance of an input that differs is known.
enum class Knowledge : std::uint8_t {
    measured,  ///< It is a layer tensor.
    inferred,  ///< It is assumed from the layer tensors that it was computed from.
    side,      ///< It is a weight, or what the forward has saved for the backward.
    none
};

/// What one module takes in and hands on in one pass.
struct Passage {
    double entering = 0;
    double leaving = 0;
    std::set<Knowledge> inputs;

    /// Ops between two modules may amplify too. So an inferred input may only join a measured one,
    /// as at a skip connection.
    [[nodiscard]] bool has_gain() const {
        return entering > 0 && std::isfinite(entering) && leaving > 0 &&
               !inputs.contains(Knowledge::none) &&
               (inputs.contains(Knowledge::measured) || !inputs.contains(Knowledge::inferred));
    }
};

/// Follows run A's ops.
class GainMeter {
public:
    GainMeter(const StepDetail& detail, const DistanceGrid& weights)
        : detail_(&detail), flow_(detail.runs[0]), inherited_(flow_.inputs.size()) {
        for (const OpDetail& op : detail.ops) {
            if (const auto in_a = op.records[0]) {
                const OpRecord& record = detail.runs[0].ops[*in_a];
                twins_.push_back(op.records[1]);
                const std::string& module = record.site.module.text();
                modules_.push_back(module.empty() ? ModuleTree::root
                                                  : tree_.add(name_on(record.rank, module)));
            }
        }
        passages_.resize(tree_.size());
        find_layers();
        find_weights(weights);
        for (std::uint32_t op = 0; op < modules_.size(); ++op) {
            follow(op);
        }
    }

    [[nodiscard]] std::vector<Gain> gains() const {
        std::vector<Gain> gains;
        for (ModuleTree::Id id = 1; id < tree_.size(); ++id) {
            std::optional<Gain> largest;
            for (const Phase phase : {Phase::forward, Phase::backward}) {
                const Passage& passage = passages_[id][pass_of(phase)];
                if (passage.has_gain() &&
                    (!largest || passage.leaving / passage.entering > largest->factor())) {
                    largest = {tree_[id].path,   detail_->step,   phase,
                               passage.entering, passage.leaving, !tree_[id].children.empty()};
                }
            }
            if (largest) {
                gains.push_back(*largest);
            }
        }
        return gains;
    }

private:
    static std::size_t pass_of(Phase phase) { return phase == Phase::backward ? 1 : 0; }

    [[nodiscard]] const OpRecord& record_of(std::size_t op) const {
        return detail_->runs[0].ops[op];
    }

    void find_layers() {
        for (const auto& [records, key, distance] : detail_->layers) {
            const auto in_a = records[0];
            const auto writer = in_a ? flow_.writers[*in_a] : std::nullopt;
            if (writer && distance.measure != Measure::none &&
                (key.role == Role::output || key.role == Role::output_gradient)) {
                measured_[*writer] = distance.relative;
            }
        }
    }

    /// A module's weights are taken as one vector. By itself, a bias that the model has no use for
    /// holds only noise, and is at a distance near 1 though it changes nothing.
    void find_weights(const DistanceGrid& grid) {
        std::unordered_map<LayerKey, Hash> in_b;
        for (const FoundState& found : detail_->runs[1].found_state) {
            in_b[found.key] = found.operand.hash;
        }
        std::unordered_set<LayerKey> differing;
        for (const FoundState& found : detail_->runs[0].found_state) {
            if (found.key.role == Role::parameter && in_b[found.key] != found.operand.hash) {
                differing.insert(found.key);
            }
        }
        std::unordered_map<std::string_view, double> gaps;
        for (std::size_t layer = 0; layer < grid.layers.size() && !grid.rows.empty(); ++layer) {
            if (differing.contains(grid.layers[layer])) {
                gaps[owner_of(grid.layers[layer])] += std::pow(grid.at(0, layer).absolute, 2);
            }
        }
        std::unordered_map<std::string_view, double> norms;
        for (const LayerRecord& layer : detail_->runs[0].layers) {
            if (layer.key.role == Role::parameter) {
                norms[owner_of(layer.key)] += std::pow(layer.summary.norm, 2);
            }
        }
        for (const LayerKey& key : differing) {
            const double norm = norms[owner_of(key)];
            weights_[key] = norm > 0 ? std::sqrt(gaps[owner_of(key)] / norm) : 1;
        }
    }

    static std::string_view owner_of(const LayerKey& weight) {
        const std::string_view name = weight.name.text();
        return name.substr(0, name.rfind('.') + 1);
    }

    [[nodiscard]] bool is_equal(std::size_t op, std::vector<Operand> OpRecord::* side,
                                std::size_t number) const {
        const auto counterpart = twins_[op];
        if (!counterpart) {
            return false;
        }
        const std::vector<Operand>& in_b = detail_->runs[1].ops[*counterpart].*side;
        return number < in_b.size() && in_b[number].hash != Hash::unread &&
               in_b[number].hash == (record_of(op).*side)[number].hash;
    }

    /// Visits the op's module and those around it, from the inside, as long as they do not hold
    /// `other` too.
    void for_modules(std::uint32_t op, ModuleTree::Id other, const auto& visit) {
        for (ModuleTree::Id own = modules_[op]; own != other;) {
            if (own > other) {
                visit(passages_[own][pass_of(record_of(op).phase)]);
                own = tree_[own].parent;
            } else {
                other = tree_[other].parent;
            }
        }
    }

    void enter(std::uint32_t op, ModuleTree::Id from, double distance, Knowledge knowledge) {
        inherited_[op] = std::max(inherited_[op], distance);
        for_modules(op, from, [&](Passage& passage) {
            passage.entering = std::max(passage.entering, distance);
            passage.inputs.insert(knowledge);
        });
    }

    void pass_on(OpOutput source, std::uint32_t op) {
        const bool was_saved = record_of(source.op).phase != record_of(op).phase;
        const ModuleTree::Id from = was_saved ? ModuleTree::root : modules_[source.op];
        const auto layer = measured_.find(source);
        if (layer == measured_.end()) {
            const double distance = inherited_[source.op];
            const Knowledge at_best = was_saved ? Knowledge::side : Knowledge::inferred;
            enter(op, from, distance, distance > 0 ? at_best : Knowledge::none);
            return;
        }
        enter(op, from, layer->second, was_saved ? Knowledge::side : Knowledge::measured);
        if (!was_saved) {
            for_modules(source.op, modules_[op], [&](Passage& passage) {
                passage.leaving = std::max(passage.leaving, layer->second);
            });
        }
    }

    void follow(std::uint32_t op) {
        const OpRecord& record = record_of(op);
        if (record.phase != Phase::forward && record.phase != Phase::backward) {
            return;
        }
        const Dataflow::Inputs& inputs = flow_.inputs[op];
        for (const OpOutput source : inputs.sources) {
            if (!is_equal(source.op, &OpRecord::outputs, source.output)) {
                pass_on(source, op);
            }
        }
        for (const LayerKey& key : inputs.state) {
            if (const auto weight = weights_.find(key); weight != weights_.end()) {
                enter(op, ModuleTree::root, weight->second, Knowledge::side);
            }
        }
        for (const Operand* input : inputs.from_outside) {
            if (!is_equal(op, &OpRecord::inputs, input - record.inputs.data())) {
                enter(op, ModuleTree::root, 0, Knowledge::none);
            }
        }
    }

    const StepDetail* detail_;
    Dataflow flow_;
    ModuleTree tree_;
    std::vector<std::array<Passage, 2>> passages_;  ///< For each module.
    std::map<OpOutput, double> measured_;
    std::unordered_map<LayerKey, double> weights_;  ///< Those that differ.
    // For each op.
    std::vector<std::optional<std::size_t>> twins_;
    std::vector<ModuleTree::Id> modules_;
    std::vector<double> inherited_;  ///< The largest distance upstream of it.
};

void sort_by_factor(std::vector<Gain>& gains) {
    std::ranges::stable_sort(gains, std::greater(), &Gain::factor);
}

bool is_block(const Gain& gain) {
    const auto path = path_to(gain.module);
    const auto has_number = [](std::string_view name) {
        const bool is_rank = name.starts_with("rank") && name.find('/') == std::string_view::npos;
        return !is_rank && std::isdigit(static_cast<unsigned char>(name.back())) != 0;
    };
    return gain.has_parts && std::ranges::find_if(path, has_number) == path.end() - 1;
}

}  // namespace

std::vector<Gain> measure_gains(const StepDetail& detail, const DistanceGrid& weights) {
    const auto is_unmeasured = [](const Cell& cell) { return cell.measure == Measure::unmeasured; };
    if (std::ranges::any_of(detail.runs, is_brief) ||
        (!weights.rows.empty() && std::ranges::any_of(weights.rows.front(), is_unmeasured))) {
        return {};
    }
    std::vector<Gain> gains = GainMeter(detail, weights).gains();
    sort_by_factor(gains);
    return gains;
}

std::vector<StepIndex> steps_of_most_gain(std::span<const GrowthPoint> growth) {
    std::set<StepIndex> steps;
    for (const auto series : {&GrowthPoint::gradients, &GrowthPoint::outputs}) {
        double before = 0;
        std::pair<double, StepIndex> highest_jump;
        for (const GrowthPoint& point : growth) {
            const double now = (point.*series).relative;
            highest_jump = std::max(highest_jump, {before > 0 ? now / before : 0, point.step});
            before = now;
        }
        if (highest_jump.first > 1) {
            steps.insert(highest_jump.second);
        }
    }
    const auto first = std::ranges::find_if(growth, [](const GrowthPoint& point) {
        return point.outputs.differs() || point.gradients.differs();
    });
    for (auto point = first; point != growth.end() && point - first < 2; ++point) {
        steps.insert(point->step);
    }
    return {steps.begin(), steps.end()};
}

Amplifiers rank_amplifiers(std::vector<Gain> gains) {
    constexpr std::size_t most = 3;
    constexpr double least_factor = 2;  // Sketches estimate distances too roughly to show less.
    sort_by_factor(gains);
    Amplifiers ranking;
    for (const Gain& gain : gains) {
        std::vector<Gain>& list = gain.has_parts ? ranking.blocks : ranking.layers;
        if (gain.factor() >= least_factor && list.size() < most &&
            (!gain.has_parts || is_block(gain)) &&
            std::ranges::count(list, gain.module, &Gain::module) == 0) {
            list.push_back(gain);
        }
    }
    return ranking;
}

}  // namespace twinrun
