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
#include "core/trace/floors.h"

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

void find_losses(const Step& own, const Step& wide, NarrowRun& found) {
    const Dataflow flow(own);
    const std::vector<const OpRecord*> twins = twins_of(own, wide);
    std::vector<double> errors;
    for (const OpRecord& op : own.ops) {
        LossyOp here{own.index, op.name.text(), op.site};
        for (const OpOutput source : flow.inputs[errors.size()].sources) {
            here.given = std::max(here.given, errors[source.op]);
        }
        const OpRecord* const twin = op.phase == Phase::forward ? twins[errors.size()] : nullptr;
        here.result = here.given;
        if (twin != nullptr && !op.sketches.empty() && !twin->sketches.empty() &&
            epsilon_of(op.outputs.front()) > 0) {
            here.result =
                relative_distance(op.sketches.front(), twin->sketches.front()).value_or(here.given);
        }
        errors.push_back(std::isfinite(here.result) ? here.result : here.given);
        const LossyOp worst = found.loses_most.value_or(LossyOp());
        // A few picked elements can be further off than the whole, though none has changed.
        if (errors.back() - here.given > worst.result - worst.given &&
            !contains_one_of(here.op, {"::gather", "::index"})) {
            found.loses_most = here;
        }
        if (twin != nullptr && contains_one_of(here.op, {"::argmax", "::multinomial"}) &&
            op.site.module.empty() && op.outputs.front().hash != twin->outputs.front().hash) {
            found.other_choice = here;
            return;
        }
    }
}

}  // namespace

bool NarrowRun::has_a_steep_loss() const {
    constexpr double large = 0.05;
    return loses_most && !loses_most->site.module.empty() &&
           loses_most->result > std::max(large, floors_allowed * loses_most->given);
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
