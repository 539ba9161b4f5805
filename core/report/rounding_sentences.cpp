#include "core/report/rounding_sentences.h"

#include <fmt/format.h>

#include <cmath>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

/// Rounds up to one digit: a limit is not known any better, and must not be understated.
std::string rough_limit(double limit) {
    const double unit = std::pow(10, std::floor(std::log10(limit)));
    return short_number(limit > 0 ? std::ceil(limit / unit) * unit : 0);
}

std::string tensor_of(const Beyond& beyond) {
    if (beyond.role == Role::loss) {
        return "the loss";
    }
    if (is_read_out(LayerNameParts::parse(beyond.layer).name)) {
        return "a tensor that the program reads out";
    }
    return fmt::format("the {} of {}",
                       beyond.role == Role::parameter ? "update" : describe(beyond.role),
                       beyond.layer);
}

std::string size_of_excess(const Beyond& beyond) {
    if (!std::isfinite(beyond.distance)) {
        return tensor_of(beyond) + " has NaNs or infinities that its twin has not";
    }
    if (beyond.distance <= floors_allowed * beyond.floor) {
        return "rounding still hides it in the weights";
    }
    return fmt::format("{} is {} apart, where rounding explains {}", tensor_of(beyond),
                       short_number(beyond.distance), short_number(beyond.floor));
}

Diagnosis diagnose(const Beyond& beyond) {
    const std::string line = beyond.change_at.empty() ? "this place" : beyond.change_at;
    const std::string compare =
        fmt::format("Compare {} in run {} with its twin.", line, name_of(beyond.run));
    const std::string times = fmt::format("{:.4g} times", beyond.factor.value_or(1));
    switch (beyond.excess) {
        case Excess::result:
            break;
        case Excess::missing_op:
            return {"Run B computes nothing like this op's result.",
                    fmt::format("Look for what run B does in place of {}.", line)};
        case Excess::not_finite:
            return {"",
                    compare +
                        " In float16, look for an overflow, or a loss scale that starts too high."};
        case Excess::missing_gradient:
            return {"Only one run computes that gradient.",
                    "Look for a detach(), a no_grad() or requires_grad=False, or for a weight that "
                    "the optimizer was not given."};
        case Excess::scaled:
            return {fmt::format("Run B's is {} run A's.", times),
                    compare + " Look for a factor or a reduction that differs."};
        case Excess::scaled_loss:
            return {
                fmt::format("Run B's gradients are {} run A's, and so is the sum of its losses.",
                            times),
                fmt::format("Divide each loss by the number of micro-batches, in the run that has "
                            "them, and see whether "
                            "the ranks' gradients are added or averaged ({}).",
                            line)};
        case Excess::other_weights:
            return {fmt::format("{} differs from the start.", beyond.weight),
                    "Give both programs the same weights. With one seed, that takes layers that "
                    "are made in the same order and "
                    "shapes; otherwise load one state dict into both."};
        case Excess::other_inputs:
            return {"This op is given other data.",
                    "Give both programs the same samples in the same order."};
        case Excess::random_draws:
            return {"This op draws random numbers.",
                    "Seed both programs alike. Compiling, other batch shapes and other devices "
                    "draw other numbers from one "
                    "seed, so turn dropout off for this comparison."};
        case Excess::settings:
            return {
                "The optimizers differ: " +
                    join(collect(beyond.values, [](const auto& value) { return describe(value); }),
                         "; ") +
                    ".",
                fmt::format("Make that setting equal, at {}.", line)};
    }
    return {"", compare};
}

const char* why_undecided(Undecided reason) {
    // In the order of Undecided.
    static constexpr auto reasons = std::to_array(
        {"the programs have no layer or weight that can be paired",
         "less than half of the trained weights could be paired",
         "neither a loss, a gradient nor the last output could be paired",
         "from the first step on, rounding alone moves the results as far as a bug would",
         "a run failed or was stopped, or its weights could not be read"});
    return reasons.at(static_cast<std::size_t>(reason));
}

std::string describe_power(const RoundingReport& rounding) {
    if (rounding.steps_compared == 0) {
        return "";
    }
    if (rounding.steps_with_power == rounding.steps_compared) {
        return rounding.steps_compared == 1
                   ? "The test had power in the one step. "
                   : fmt::format("The test had power in all {} steps. ", rounding.steps_compared);
    }
    return fmt::format(
        "The test had power for {} of {} steps; after that, rounding alone is as large as a bug. ",
        rounding.steps_with_power, rounding.steps_compared);
}

std::string describe_floor(const RoundingReport& rounding) {
    return rounding.floor_from == FloorSource::control_runs
               ? "The floor was measured by control runs."
               : "The floor was estimated from the types and from how the distance grows.";
}

std::vector<std::string> describe_method(const RoundingReport& rounding) {
    std::vector<std::string> lines;
    if (!rounding.control_runs.empty()) {
        lines.push_back(
            fmt::format("Control runs: {}. They ran those commands again, with each result moved "
                        "by an ULP, and are no run of yours.",
                        join(collect(rounding.control_runs,
                                     [](Side run) { return "run " + name_of(run) + "'s"; }),
                             " and ")));
    }
    lines.push_back(
        fmt::format("{} compared; one that is more than {} floors apart is beyond rounding.",
                    counted(rounding.tensors_compared, "tensor"), floors_allowed));
    if (rounding.gradient_resolution) {
        lines.push_back(fmt::format("In the first gradients, an error above {} would have shown.",
                                    rough_limit(*rounding.gradient_resolution)));
    }
    return lines;
}

}  // namespace

std::string place_of(const Beyond& beyond) {
    const std::string phase = "in the " + name_of(beyond.phase);
    return beyond.op.empty()
               ? phase + (beyond.module.empty() ? "" : " of " + beyond.module)
               : place_of(Origin{.phase = beyond.phase, .op = beyond.op, .module = beyond.module});
}

std::string rounding_headline(const RoundingReport& rounding) {
    if (const auto& beyond = rounding.first_beyond) {
        return fmt::format("Beyond rounding at step {}, {}: {}.", beyond->step, place_of(*beyond),
                           size_of_excess(*beyond));
    }
    if (rounding.undecided) {
        return fmt::format("Cannot tell rounding from a bug: {}.",
                           why_undecided(*rounding.undecided));
    }
    return fmt::format("Equal up to rounding; an error above {} would have shown.",
                       rough_limit(rounding.resolution.value_or(0)));
}

std::string rounding_detail(const RoundingReport& rounding) {
    if (rounding.first_beyond) {
        const std::string evidence = diagnose(*rounding.first_beyond).evidence;
        return evidence + (evidence.empty() ? "" : " ") + describe_floor(rounding);
    }
    if (rounding.undecided) {
        return fmt::format("The bits differ. {} compared, and {} left unpaired.",
                           counted(rounding.tensors_compared, "tensor"), rounding.unpaired.size());
    }
    return describe_power(rounding) + describe_floor(rounding);
}

std::string rounding_next_step(const RoundingReport& rounding) {
    if (!rounding.not_repeating.empty() && rounding.within != true) {
        return fmt::format(
            "Run {} does not repeat itself, so begin with `twinrun fix` on its command.",
            name_of(rounding.not_repeating.front()));
    }
    if (rounding.first_beyond) {
        return diagnose(*rounding.first_beyond).advice;
    }
    if (rounding.undecided == Undecided::no_power) {
        return "Compare the two in float32, where the floor is far lower.";
    }
    if (rounding.undecided) {
        return rounding.undecided == Undecided::incomplete_runs
                   ? "Run both programs again, to their end."
                   : "Check that both commands run one model, on the same data and from the same "
                     "weights.";
    }
    if (rounding.floor_from == FloorSource::estimate) {
        return "To measure the floor: twinrun run --allow rounding --command-b NEW -o s.h5 -- OLD";
    }
    constexpr double hides_small_bugs = 1e-3;
    return rounding.resolution > hides_small_bugs
               ? "At this precision, a small bug such as another eps would hide. Compare the two "
                 "in float32 as well."
               : "Nothing to fix. --repeats 3 says whether the rounding matters, beside another "
                 "seed.";
}

std::vector<std::string> not_judged(const RoundingReport& rounding) {
    auto lines = collect(rounding.not_repeating, [](Side run) {
        return fmt::format(
            "Run {} is far from its own control in the first step, so that control set no floor.",
            name_of(run));
    });
    if (rounding.within != true || rounding.floor_from == FloorSource::equal_bits) {
        return lines;
    }
    const auto add = [&](std::int64_t count, const char* noun, const char* sentence) {
        if (count > 0) {
            lines.push_back(fmt::format(fmt::runtime(sentence), counted(count, noun)));
        }
    };
    const bool has_losses = rounding.losses_compared > 0 ||
                            std::ranges::any_of(rounding.unpaired, [](const UnpairedLayer& layer) {
                                return layer.key.role == Role::loss;
                            });
    add(has_losses ? rounding.steps_compared - rounding.losses_compared : 0, "step",
        "The losses were not compared in {}.");
    add(rounding.steps_compared - rounding.steps_with_power, "step",
        "The floor was too high to show a bug in the last {}.");
    add(rounding.layers_without_power, "layer", "The floor was too high from the start in {}.");
    add(std::ssize(rounding.unpaired), "tensor", "No twin was found for {}.");
    add(rounding.compared_by_norm, "rearranged tensor",
        "Only the norm was compared of {}; --tensors all compares their values.");
    add(rounding.compared_in_shared_rows, "tensor",
        "Only the rows that both batches have were compared of {}.");
    return lines;
}

std::vector<Section> rounding_sections(const RoundingReport& rounding) {
    return {{"The floor", describe_method(rounding)},
            {"Left unpaired", collect(rounding.unpaired, [](const UnpairedLayer& layer) {
                 return fmt::format("Run {}: {} ({})", name_of(layer.run), layer.key.name.text(),
                                    describe(layer.key.role));
             })}};
}

}  // namespace twinrun
