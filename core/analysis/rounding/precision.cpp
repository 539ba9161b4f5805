#include "core/analysis/rounding/precision.h"

#include <cmath>
#include <deque>
#include <ranges>
#include <unordered_map>

#include "core/analysis/dataflow.h"
#include "core/analysis/rounding/control.h"
#include "core/analysis/rounding/magnitudes.h"
#include "core/base/checksum.h"
#include "core/base/words.h"

namespace twinrun {
namespace {

/// Empty for a mask, whose lowest number is another one in each type.
std::optional<double> relative_distance(const Summary& a, const Summary& b) {
    constexpr double norm_of_a_mask = 1e30;
    const double norm = std::max(a.norm, b.norm);
    return norm < norm_of_a_mask ? std::optional(share(sketched_distance(a, b), norm))
                                 : std::nullopt;
}

double distance_of_last_output(const Step& own, const Step& wide) {
    for (const LayerRecord& layer : std::views::reverse(own.layers)) {
        const auto twin = std::ranges::find(wide.layers, layer.key, &LayerRecord::key);
        // A loss is an average, and hides how far apart its terms are.
        if (layer.key.role == Role::output && epsilon_of(layer.operand) > 0 &&
            elements_in(layer.operand) > 1 && twin != wide.layers.end()) {
            return relative_distance(layer.summary, twin->summary).value_or(0);
        }
    }
    return 0;
}

/// For each of a step's ops, the trial's op from the same line. Casts have none under autocast.
std::vector<const OpRecord*> twins_of(const Step& own, const Step& wide) {
    const auto key_of = [](const OpRecord& op) {
        const double elements = op.outputs.empty() ? 0 : elements_in(op.outputs.front());
        return fold(fold(place_digest(op), op.site.source.digest()),
                    static_cast<std::uint64_t>(elements));
    };
    std::unordered_map<std::uint64_t, std::deque<const OpRecord*>> waiting;
    for (const OpRecord& op : wide.ops) {
        waiting[key_of(op)].push_back(&op);
    }
    std::vector<const OpRecord*> twins;
    for (const OpRecord& op : own.ops) {
        auto& same = waiting[key_of(op)];
        const bool has_twin =
            !same.empty() && !op.outputs.empty() && op.name.text() != "aten::_to_copy";
        twins.push_back(has_twin ? same.front() : nullptr);
        if (has_twin) {
            same.pop_front();
        }
    }
    return twins;
}

bool is_a_narrowing_cast(const OpRecord& op) {
    return op.name.text() == "aten::_to_copy" && !op.inputs.empty() && !op.outputs.empty() &&
           epsilon_of(op.outputs.front()) > epsilon_of(op.inputs.front());
}

/// As a top k does when two scores change places.
bool chooses_otherwise(const OpRecord& op, const OpRecord& twin) {
    for (std::size_t at = 0; at < std::min(op.outputs.size(), twin.outputs.size()); ++at) {
        if (op.outputs[at].layout->dtype == "int64" &&
            op.outputs[at].hash != twin.outputs[at].hash) {
            return true;
        }
    }
    return false;
}

/// The error that the op is given, and what it makes of that.
LossyOp loss_of(const OpRecord& op, const OpRecord* twin, const Dataflow::Inputs& inputs,
                std::span<const LossyOp> earlier) {
    LossyOp loss{.op = op.name.text(), .site = op.site, .is_from_weights = inputs.is_from_weights};
    for (const OpOutput source : inputs.sources) {
        const LossyOp& input = earlier[source.op];
        if (std::pair(input.result, !input.cast_at.empty()) > std::pair(loss.given, false)) {
            loss.given = input.result;
            loss.cast_at = input.cast_at;
        }
    }
    if (is_a_narrowing_cast(op) && loss.given == 0) {
        loss.cast_at = op.site.users_line().text();
    }
    loss.result = loss.given;
    if (twin != nullptr && !op.sketches.empty() && !twin->sketches.empty() &&
        epsilon_of(op.outputs.front()) > 0) {
        const auto error = relative_distance(op.sketches.front(), twin->sketches.front());
        loss.result = error && std::isfinite(*error) ? *error : loss.given;
    }
    return loss;
}

void find_losses(const Step& own, const Step& wide, NarrowRun& found) {
    constexpr double already_lost = 0.25;
    const Dataflow flow(own);
    const std::vector<const OpRecord*> twins = twins_of(own, wide);
    std::vector<LossyOp> earlier;
    for (const OpRecord& op : own.ops) {
        const OpRecord* const twin = op.phase == Phase::forward ? twins[earlier.size()] : nullptr;
        LossyOp here = loss_of(op, twin, flow.inputs[earlier.size()], earlier);
        here.step = own.index;
        const LossyOp worst = found.loses_most.value_or(LossyOp());
        // A few picked elements can be further off than the whole, though none has changed.
        if (here.result - here.given > worst.result - worst.given && here.given < already_lost &&
            !contains_one_of(here.op, {"::gather", "::index", "::copy_"})) {
            found.loses_most = here;
        }
        if (twin != nullptr && chooses_otherwise(op, *twin)) {
            if (op.site.module.empty() && contains_one_of(here.op, {"::argmax", "::multinomial"})) {
                found.other_choice = here;
                return;
            }
            here.result = 1;  // What follows from another choice is no loss of its own.
        }
        earlier.push_back(std::move(here));
    }
}

}  // namespace

bool NarrowRun::has_a_steep_loss() const {
    constexpr double two_units_of_bfloat16 = 0x1p-6;
    constexpr double steep = 32;
    return loses_most && !loses_most->site.module.empty() &&
           loses_most->result > std::max(two_units_of_bfloat16, steep * loses_most->given);
}

Finding NarrowRun::finding() const {
    const LossyOp lossy = loses_most.value_or(LossyOp());
    Finding beyond{.step = lossy.step, .phase = Phase::forward, .module = lossy.site.module.text()};
    const double epsilon = dtype == name_of(DType::float16) ? 0x1p-11 : 0x1p-9;
    beyond.evidence.excess = {.layer = beyond.module, .distance = lossy.result, .floor = epsilon};
    explain(beyond);
    return beyond;
}

void NarrowRun::explain(Finding& beyond) const {
    if (loses_most && loses_most->site.module.text() == beyond.module) {
        beyond.place_at({.name = Symbol(loses_most->op), .site = loses_most->site});
        beyond.change_at = loses_most->cast_at.empty() ? beyond.change_at : loses_most->cast_at;
        beyond.place_twin_at(nullptr, Side::a);
        beyond.certainty = Certainty::observed;
        beyond.evidence.symptom = Symptom::lost_precision;
        beyond.evidence.excess.run = run;
    }
}

std::optional<Roundings> first_rounded_apart(const Step& a, const Step& b) {
    const auto lines_of = [](const Step& step, const std::string& module) {
        std::vector<std::string> lines;
        for (const OpRecord& op : step.ops) {
            if (op.site.module.text() == module && op.phase == Phase::forward &&
                !op.outputs.empty() && epsilon_of(op.outputs.front()) >= 0x1p-10 &&
                std::ranges::count(lines, op.site.source.text()) == 0) {
                lines.push_back(op.site.source.text());
            }
        }
        return lines;
    };
    // Names may differ, so each run's first output is taken that the other run has nowhere.
    const auto first_of = [](const Step& own, const Step& other) {
        return std::ranges::find_if(own.layers, [&](const LayerRecord& layer) {
            return layer.key.role == Role::output &&
                   std::ranges::none_of(other.layers,
                                        [&](const LayerRecord& twin) {
                                            return twin.operand.hash == layer.operand.hash;
                                        }) &&
                   std::ranges::any_of(other.layers, [&](const LayerRecord& twin) {
                       return twin.operand.layout->shape == layer.operand.layout->shape &&
                              relative_distance(twin.summary, layer.summary).value_or(1) < 0.05;
                   });
        });
    };
    const auto of_a = first_of(a, b);
    const auto of_b = first_of(b, a);
    if (of_a == a.layers.end() || of_b == b.layers.end()) {
        return std::nullopt;
    }
    return Roundings{of_a->key.name.text(), lines_of(a, of_a->key.name->name),
                     lines_of(b, of_b->key.name->name)};
}

std::string narrow_type_of(const Step& step) {
    const double epsilon = epsilon_of(step);
    if (epsilon < 0x1p-10) {
        return "";
    }
    return name_of(epsilon > 0x1p-10 ? DType::bfloat16 : DType::float16);
}

NarrowRun measure_precision(RunSource& run, RunSource& trial, bool follows_choices) {
    NarrowRun found;
    while (!found.other_choice) {
        auto own = run.next();
        auto wide = trial.next();
        if (!own || !wide) {
            break;
        }
        find_losses(*own, *wide, found);
        if (own->index == 0) {
            // A program without modules has only what it reads out.
            const bool has_layers = !own->layers.empty();
            found.gap = has_layers ? distance_of_last_output(*own, *wide)
                                   : distance_of_last_output(with_read_outs(std::move(*own)),
                                                             with_read_outs(std::move(*wide)));
        }
        if (!follows_choices) {
            break;
        }
    }
    return found;
}

}  // namespace twinrun
