#include "core/analysis/comparer.h"

#include <algorithm>

#include "core/analysis/checkpoint_comparison.h"
#include "core/analysis/distances/distances.h"
#include "core/analysis/origins/causes.h"
#include "core/analysis/origins/op_traits.h"
#include "core/base/text.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

std::vector<SettingDifference> compare_settings(const RunInfo& a, const RunInfo& b) {
    std::vector<SettingDifference> all = pair_settings(a, b);
    std::erase_if(all, [](const SettingDifference& setting) { return setting.a == setting.b; });
    return all;
}

bool is_unread_weight_or_loss(const LayerPair& layer) {
    const Role role = layer.key().role;
    return (role == Role::parameter || role == Role::loss) &&
           std::ranges::any_of(std::array{layer.a, layer.b}, [](const LayerRecord* record) {
               return record != nullptr && record->operand.hash == Hash::unread;
           });
}

bool counts_as_step(const std::optional<Step>& step) {
    return step && !step->is_tail;
}

}  // namespace

std::vector<SettingDifference> pair_settings(const RunInfo& a, const RunInfo& b) {
    std::vector<SettingDifference> all;
    all.reserve(a.settings.size());
    for (const Setting& setting : a.settings) {
        all.push_back({setting.name, setting.value, std::nullopt, setting.picks_kernels});
    }
    for (const Setting& setting : b.settings) {
        const auto known = std::ranges::find(all, setting.name, &SettingDifference::name);
        if (known == all.end()) {
            all.push_back({setting.name, std::nullopt, setting.value, setting.picks_kernels});
        } else {
            known->b = setting.value;
        }
    }
    return all;
}

Comparer::Comparer(const RunInfo& a, const RunInfo& b)
    : report_{.environment_differences = compare_settings(a, b)},
      origins_(pair_settings(a, b)),
      have_one_plan_(!a.command.empty() && a.command == b.command &&
                     a.planned_steps == b.planned_steps),
      are_checkpoints_(a.kind == RunKind::checkpoint) {
    for (const RunInfo* run : {&a, &b}) {
        if (!run->ranks.empty() && std::ssize(run->ranks) < run->world_size) {
            report_.not_observed.push_back(std::string(run == &a ? "Run A" : "Run B") + " holds " +
                                           std::to_string(run->ranks.size()) + " of its " +
                                           counted(run->world_size, "rank") + ".");
        }
    }
}

std::optional<StepComparison> Comparer::add(const std::optional<Step>& a,
                                            const std::optional<Step>& b) {
    is_over_ = !a && !b;
    steps_[0] += counts_as_step(a) ? 1 : 0;
    steps_[1] += counts_as_step(b) ? 1 : 0;
    report_.emulated |= (a && is_emulated(*a)) || (b && is_emulated(*b));
    if (!a || !b || a->is_tail != b->is_tail) {
        unpaired_tail_ |= (a && a->is_tail) || (b && b->is_tail);
        return std::nullopt;
    }

    const bool resumes = report_.steps_compared == 0 && a->index != b->index;
    report_.step_offset = resumes ? a->index - b->index : report_.step_offset;
    const PairedStep paired(*a, *b, resumes);
    const std::vector<LayerPair>& layers = paired.layers;
    StepComparison comparison{a->index, b->index, origins_.add(paired)};
    has_blind_spots_ |= std::ranges::any_of(paired.ops, [](const OpPair& ops) {
        return (ops.a == nullptr || ops.b == nullptr) &&
               (ops.a != nullptr ? ops.a : ops.b)->on_side_thread;
    });
    StepDistances distances = measure_step(a->index, layers);
    for (const LayerDistance& layer : distances.layers) {
        report_.tensors_compared += layer.distance.measure == Measure::none ? 0 : 1;
        has_blind_spots_ |= layer.distance.measure == Measure::none;
        layers_differ_ |= layer.distance.differs();
    }
    has_unread_weights_ |= std::ranges::any_of(layers, is_unread_weight_or_loss);
    if (are_checkpoints_) {
        compare_checkpoints(layers, distances, report_);
    }
    note_first_differing_layers(distances);
    note_first_flip(paired);
    if (!a->is_tail) {
        ++report_.steps_compared;
        note_loss(layers, distances.growth);
        comparison.distances = std::move(distances);
    }
    return comparison;
}

void Comparer::note_first_differing_layers(const StepDistances& distances) {
    if (!report_.layers.empty()) {
        return;
    }
    std::vector<LayerDistance> layers = distances.layers;
    std::erase_if(layers, [](const LayerDistance& layer) {
        return layer.key.role != Role::output && layer.key.role != Role::output_gradient;
    });
    if (std::ranges::any_of(layers, &Distance::differs, &LayerDistance::distance)) {
        report_.layers = std::move(layers);
        report_.layers_step = distances.growth.step;
    }
}

void Comparer::note_first_flip(const PairedStep& step) {
    for (const OpPair& ops : step.ops) {
        if (!report_.first_flip && ops.a != nullptr && ops.b != nullptr &&
            (ops.a->signs != ops.b->signs || pick_differently(ops))) {
            report_.first_flip = {step.a->index, ops.a->name.text(), ops.a->site.module.text(),
                                  ops.a->site.source.text(), ops.a->signs == ops.b->signs};
        }
    }
}

void Comparer::note_loss(std::span<const LayerPair> layers, const GrowthPoint& growth) {
    if (!growth.loss.differs()) {
        return;
    }
    const LayerPair& loss = *std::ranges::find_if(layers, [](const LayerPair& layer) {
        return layer.in_both() && layer.key().role == Role::loss;
    });
    LossDifference difference{growth.step, growth.loss.absolute};
    if (loss.a->dtype == loss.b->dtype) {
        difference.ulps = ulps_between(loss.a->loss, loss.b->loss, loss.a->dtype);
    }
    if (!report_.first_loss_difference) {
        report_.first_loss_difference = difference;
    }
    auto& largest = report_.largest_loss_difference;
    if (!largest || difference.absolute > largest->absolute) {
        largest = difference;
    }
}

void Comparer::note_steps_without_twins(std::size_t run, const RunEnd& end, Report& report) const {
    const std::string name = run == 0 ? "Run A" : "Run B";
    const std::string after = " after " + counted(steps_[run], "step");
    if (end.ending == Ending::stopped) {
        report.not_observed.push_back(join({name, " was stopped", after, "."}, ""));
    } else if (end.ending == Ending::failed) {
        report.not_observed.push_back(join({name, " failed", after, ". ", end.message}, ""));
    } else if (!end.message.empty()) {
        report.not_observed.push_back(name + ": " + end.message);
    }
    const std::int64_t before =
        std::max<StepIndex>(0, run == 0 ? report.step_offset : -report.step_offset);
    if (before > 0) {
        report.not_observed.push_back(name + "'s first " + counted(before, "step") +
                                      " came before the point at which its twin resumed.");
    }
    if (const std::int64_t extra = steps_[run] - before - report.steps_compared; extra > 0) {
        report.not_observed.push_back(name + " has " + counted(extra, "more step") +
                                      " than its twin.");
    }
}

Report Comparer::report(const RunEnd& a, const RunEnd& b) const {
    Report report = report_;
    report.interrupted = a.ending != Ending::completed || b.ending != Ending::completed;
    const bool failed = a.ending == Ending::failed || b.ending == Ending::failed;
    note_steps_without_twins(0, a, report);
    note_steps_without_twins(1, b, report);
    if (unpaired_tail_) {
        report.not_observed.emplace_back("The ops after the last step have no twin.");
    }
    if (!are_checkpoints_) {
        origins_.describe(report);
    }
    if (is_over_ && have_one_plan_ && !report.interrupted && report.step_offset == 0 &&
        steps_[0] != steps_[1] && report.steps_compared > 0) {
        report.origins.push_back(
            extra_steps_origin(report.steps_compared, steps_[0] > steps_[1] ? 'A' : 'B'));
    }

    // Differing layers decide by themselves, so that no gap in the tracking can hide them.
    const bool saw_values =
        !has_unread_weights_ &&
        (report.tensors_compared > 0 || (report.ops_compared > 0 && !has_blind_spots_));
    if (layers_differ_ || !report.origins.empty()) {
        report.verdict = Verdict::diverged;
    } else if (report.verdict != Verdict::diverged && !failed && saw_values) {
        report.verdict = Verdict::identical;
    }
    return report;
}

}  // namespace twinrun
