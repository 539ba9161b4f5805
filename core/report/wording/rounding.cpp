// The answer to whether two runs differ by more than rounding.

#include <cmath>

#include "core/analysis/rounding/tally.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

/// Rounds up to one digit: a limit is not known any better, and must not be understated.
std::string rough_limit(double limit) {
    const double unit = std::pow(10, std::floor(std::log10(limit)));
    return short_number(limit > 0 ? std::ceil(limit / unit) * unit : 0);
}

std::string size_of_excess(const Excess& excess) {
    std::string role = excess.role == Role::parameter ? "update" : describe(excess.role);
    role = excess.is_input ? "input" + role.substr(std::min(role.find(' '), role.size())) : role;
    std::string tensor = fmt::format("the {} of {}", role, excess.layer);
    if (excess.role == Role::loss || is_read_out(LayerNameParts::parse(excess.layer).name)) {
        tensor = excess.role == Role::loss ? "the loss" : "a tensor that the program reads out";
    }
    if (!std::isfinite(excess.distance)) {
        return tensor + " has NaNs or infinities in only one run";
    }
    if (excess.distance <= floors_allowed * excess.floor) {
        return "the weights do not show it yet";
    }
    return fmt::format("{} is {} apart, where rounding explains {}", tensor,
                       short_number(excess.distance), short_number(excess.floor));
}

const char* why_undecided(Undecided reason) {
    // In the order of Undecided.
    static constexpr auto reasons = std::to_array(
        {"the programs have no layer or weight that can be paired",
         "less than half of the trained weights could be paired",
         "neither a loss, a gradient nor the last output could be paired",
         "from the first step on, rounding alone moves the results as far as a bug would",
         "a run failed or was stopped, or its weights could not be read",
         "the runs make different numbers of steps", "a run does not repeat itself",
         "in most steps, rounding alone moves the results as far as a bug would",
         "the batches differ in size, and most of their rows could not be paired",
         "the layers agree, but the runs print or save other results, in forms that could not be "
         "paired"});
    return reasons.at(static_cast<std::size_t>(reason));
}

std::string describe_power(const RoundingReport& rounding) {
    if (rounding.steps_with_power == rounding.steps_compared) {
        const bool has_steps =
            rounding.steps_compared > 0 && rounding.floor_from != FloorSource::float64;
        return !has_steps ? "" : "A bug would have shown in any step. ";
    }
    return fmt::format(
        "A bug would have shown in the first {} of {} steps; after that, rounding alone is as "
        "large as a bug. ",
        rounding.steps_with_power, rounding.steps_compared);
}

std::string describe_floor(const RoundingReport& rounding) {
    if (rounding.floor_from == FloorSource::float64) {
        return "Each layer was judged on run A's inputs.";
    }
    return rounding.floor_from == FloorSource::control_runs
               ? "The size of rounding, called the floor, was measured by control runs."
               : "The size of rounding, called the floor, was estimated from the types and from "
                 "how the distance grows.";
}

std::vector<std::string> describe_method(const RoundingReport& rounding) {
    std::vector<std::string> lines;
    if (rounding.floor_from == FloorSource::float64) {
        lines.emplace_back(
            "A layer's floor is how far each run's result is from the same ops in float64.");
    }
    if (!rounding.control_runs.empty()) {
        lines.push_back(
            fmt::format("To see how far rounding alone goes, twinrun ran {} command again, with "
                        "each result moved by an ULP.",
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

std::string cure_on_rounding(const RoundingReport& rounding) {
    if (!rounding.not_repeating.empty() && rounding.within != true) {
        return fmt::format(
            "Run {} does not repeat itself, so begin with `twinrun fix` on its command.",
            name_of(rounding.not_repeating.front()));
    }
    if (rounding.first_beyond) {
        return diagnose(*rounding.first_beyond).advice;
    }
    for (const NarrowRun& narrow : rounding.precision) {
        if (rounding.undecided && !(narrow.gap <= most_telling_limit)) {
            return fmt::format(
                "Run {} gives quite other results in {} than in float32. Look for an overflow, at "
                "the op that loses most.",
                name_of(narrow.run), narrow.dtype);
        }
    }
    if (rounding.undecided == Undecided::no_power) {
        return "Compare the two in float32, where the floor is far lower.";
    }
    if (rounding.undecided == Undecided::few_steps_judged) {
        return fmt::format(
            "The first {} showed no bug. Compare the two in float32, or only those steps, with "
            "--steps {}.",
            counted(rounding.steps_with_power, "step"), rounding.steps_with_power);
    }
    if (rounding.undecided == Undecided::other_lengths) {
        return "Find what ends one loop sooner, or give both the same length with --steps.";
    }
    if (rounding.undecided == Undecided::few_rows_judged) {
        return "Have both programs print or save their results for all rows in the same form.";
    }
    if (rounding.undecided == Undecided::other_results) {
        return "Compare the code after the model, and how far each run goes. If the difference is "
               "meant, have both print the same results in the same form.";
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
    if (rounding.floor_from == FloorSource::float64 && rounding.resolution <= hides_small_bugs) {
        return "Nothing to fix.";
    }
    return rounding.resolution > hides_small_bugs
               ? "At this precision, a small bug such as another eps would hide. Compare the two "
                 "in float32 as well."
               : "Nothing to fix. --repeats 3 shows how the rounding compares with another seed.";
}

}  // namespace

Answer answer_on_rounding(const RoundingReport& rounding) {
    const auto describe_unpaired = [](const UnpairedLayer& layer) {
        return fmt::format("Run {}: {} ({})", name_of(layer.run), layer.key.name.text(),
                           describe(layer.key.role));
    };
    Answer answer{.cure = cure_on_rounding(rounding),
                  .sections = {{"The floor", describe_method(rounding)},
                               {"Left unpaired", collect(rounding.unpaired, describe_unpaired)}},
                  .limits = not_judged(rounding)};
    if (const auto& beyond = rounding.first_beyond) {
        answer.status = Status::differs;
        const std::string clause = diagnose(*beyond).clause;
        const Excess& excess = beyond->evidence.excess;
        if (beyond->is_in_an_output()) {
            answer.headline = "Beyond rounding: the layers agree, but " + clause + ".";
            answer.detail =
                beyond->is_beyond_rounding()
                    ? fmt::format("The numbers there are {} apart, where rounding explains {}.",
                                  short_number(excess.distance), short_number(excess.floor))
                    : "No rounding can cause that.";
        } else if (beyond->is_beyond_rounding()) {
            answer.headline = fmt::format("Beyond rounding at step {}, {}: {}.", beyond->step,
                                          place_of(*beyond), size_of_excess(excess));
            answer.detail = as_capital(clause) + ". " + describe_floor(rounding);
        } else {
            answer.headline = beyond->is_nonfinite()
                                  ? nonfinite_headline(*beyond)
                                  : fmt::format("Beyond rounding at step {}, {}: {}.", beyond->step,
                                                place_of(*beyond), clause);
            answer.detail = "That is never rounding, however small the difference.";
        }
    } else if (rounding.undecided) {
        answer.headline =
            fmt::format("Cannot tell rounding from a bug: {}.", why_undecided(*rounding.undecided));
        answer.detail =
            fmt::format("The bits differ. {} compared, and {} left unpaired.",
                        counted(rounding.tensors_compared, "tensor"), rounding.unpaired.size());
        if (const auto& output = rounding.unpaired_output) {
            const Finding finding = finding_in_output(output->name, output->first, 0);
            answer.detail =
                "Even with run A's tensors grafted into run B, " + diagnose(finding).clause + ".";
            answer.where = both_outputs(finding);
        }
    } else {
        answer.status = Status::passed;
        answer.headline = fmt::format("Equal up to rounding; an error above {} would have shown.",
                                      rough_limit(rounding.resolution.value_or(0)));
        answer.detail = describe_power(rounding) + describe_floor(rounding);
    }
    add_grafts_and_precision(answer, rounding);
    return answer;
}

std::vector<std::string> not_judged(const RoundingReport& rounding) {
    auto lines = collect(rounding.not_repeating, [](Side run) {
        return fmt::format(
            "Run {} does not repeat itself, so its control set no floor from there on.",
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
    add(std::ssize(rounding.unpaired), "tensor", "The other run has nothing to pair with {}.");
    add(rounding.outputs_not_judged, "output",
        "Whether it is only rounding is not known for the difference in {}.");
    add(rounding.compared_by_norm, "rearranged tensor",
        "Only the norm was compared of {}; --tensors all compares their values.");
    add(rounding.compared_in_shared_rows, "tensor",
        "Only the rows that both batches have were compared of {}.");
    return lines;
}

}  // namespace twinrun
