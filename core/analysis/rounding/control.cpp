#include "core/analysis/rounding/control.h"

#include <cmath>
#include <map>

#include "core/analysis/origins/op_traits.h"
#include "core/analysis/rounding/magnitudes.h"

namespace twinrun {
namespace {

constexpr int most_read_outs = 32;

/// From this relative distance on, a control has nothing more to tell.
constexpr double saturated = 0.25;

class ControlMeter {
public:
    std::vector<ControlDistance> measure(const Step& own, const Step& control) {
        std::unordered_map<LayerKey, const LayerRecord*> matches;
        for (const LayerRecord& layer : control.layers) {
            matches.emplace(layer.key, &layer);
        }
        outputs_.clear();
        std::vector<ControlDistance> distances;
        for (const LayerRecord& layer : own.layers) {
            const auto counterpart = matches.find(layer.key);
            distances.push_back(counterpart != matches.end() &&
                                        counterpart->second->operand.layout->shape ==
                                            layer.operand.layout->shape
                                    ? measure(layer, *counterpart->second)
                                    : ControlDistance());
        }
        return distances;
    }

    /// The relative distances of the last step's outputs.
    [[nodiscard]] const std::vector<double>& outputs() const { return outputs_; }

private:
    ControlDistance measure(const LayerRecord& own, const LayerRecord& counterpart) {
        const double total = sketched_distance(own.summary, counterpart.summary);
        double added = total;
        if (own.key.role == Role::parameter) {
            const Sketch now = difference(own.summary.sketch, counterpart.summary.sketch);
            added = norm_of(difference(now, std::exchange(weight_gaps_[own.key], now)));
        } else if (own.key.role == Role::output && epsilon_of(own.operand) > 0 &&
                   !is_read_out(own.key.name.text())) {
            outputs_.push_back(share(total, std::max(own.summary.norm, counterpart.summary.norm)));
        }
        return {static_cast<float>(total), static_cast<float>(added)};
    }

    std::unordered_map<LayerKey, Sketch> weight_gaps_;
    std::vector<double> outputs_;
};

/// Rounding does not use up three quarters of the digits in one forward. A last layer that is
/// that far off has had other weights, other data or other random numbers.
bool is_wild(const std::vector<double>& outputs, const Step& first) {
    return !outputs.empty() && outputs.back() > 2 * std::pow(epsilon_of(first), 0.25);
}

/// Notices when a control gets other random numbers than its run.
class DrawWatch {
public:
    bool have_parted(const Step& own, const Step& control) {
        // A draw outside PyTorch may be for a name, so it counts only once other values arrive.
        has_other_draws_ |= host_draws_in(own) != host_draws_in(control);
        for (std::size_t at = 0; at < std::min(own.ops.size(), control.ops.size()); ++at) {
            const OpRecord& op = own.ops[at];
            const OpRecord& again = control.ops[at];
            if (op.name != again.name) {
                break;
            }
            if (!op.on_side_thread && has_other_draws_ && is_arrival(op.name.text()) &&
                !std::ranges::equal(op.outputs, again.outputs, {}, &Operand::hash,
                                    &Operand::hash) &&
                !is_a_lone_number(op)) {
                return true;
            }
        }
        return false;
    }

private:
    /// Such as a time.
    static bool is_a_lone_number(const OpRecord& op) {
        return op.outputs.size() == 1 && elements_in(op.outputs.front()) <= 1;
    }

    static std::vector<Hash> host_draws_in(const Step& step) {
        std::vector<Hash> states;
        for (const Event& event : step.events) {
            if (event.kind == EventKind::draw) {
                states.push_back(event.given);
            }
        }
        std::ranges::sort(states);
        return states;
    }

    bool has_other_draws_ = false;
};

}  // namespace

Control measure_control(Side side, RunSource& run, RunSource& control) {
    Control measured{side};
    ControlMeter meter;
    DrawWatch draws;
    while (median_of(meter.outputs()) < saturated) {
        auto own = run.next();
        auto counterpart = own ? control.next() : std::nullopt;
        if (!own || !counterpart || own->is_tail != counterpart->is_tail || own->is_cut_short) {
            break;
        }
        if (draws.have_parted(*own, *counterpart)) {
            measured.is_wild = true;
            break;
        }
        const Step step = with_read_outs(std::move(*own));
        measured.steps.push_back(meter.measure(step, with_read_outs(std::move(*counterpart))));
        if (measured.steps.size() == 1 && is_wild(meter.outputs(), step)) {
            return {side, true};
        }
    }
    return measured;
}

Step with_read_outs(Step step) {
    std::map<std::pair<Rank, std::string>, int> calls;
    for (std::uint32_t index = 0; index < step.ops.size(); ++index) {
        const OpRecord& op = step.ops[index];
        if (!hands_out_inputs(op.name.text()) || op.sketches.size() != 1 || op.inputs.size() != 1 ||
            op.on_side_thread || !op.site.module.empty()) {
            continue;
        }
        const std::string way = is_read_out(op.name.text())
                                    ? op.name.text()
                                    : std::string(pseudo_ops::read_out_prefix) + "item";
        if (const int call = ++calls[{op.rank, way}]; call <= most_read_outs) {
            step.layers.push_back(
                {.key = {LayerName({.name = way, .call = call, .rank = op.rank}), Role::output},
                 .ops_before = index,
                 .operand = op.inputs.front(),
                 .summary = op.sketches.front()});
        }
    }
    return step;
}

}  // namespace twinrun
