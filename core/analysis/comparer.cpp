#include "core/analysis/comparer.h"

#include <algorithm>

#include "core/analysis/distances/distances.h"
#include "core/analysis/origins/op_traits.h"
#include "core/base/collect.h"
#include "core/plan/run_setup.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

bool is_unread_weight_or_loss(const LayerPair& layer) {
    const Role role = layer.key().role;
    return (role == Role::parameter || role == Role::loss) &&
           std::ranges::any_of(std::array{layer.a, layer.b}, [](const LayerRecord* record) {
               return record != nullptr && record->operand.hash == Hash::unread;
           });
}

bool generators_differ(const Step& a, const Step& b) {
    // Older recordings lack PyTorch's.
    const bool have_torchs =
        a.torch_generators != Hash::absent && b.torch_generators != Hash::absent;
    return a.python_generator != b.python_generator || a.numpy_generator != b.numpy_generator ||
           (have_torchs && a.torch_generators != b.torch_generators);
}

/// Two runs that both start from the beginning say nothing about a checkpoint.
void require_a_resume(Report& report) {
    if (report.step_offset == 0 && report.steps_compared > 0) {
        report.caveats.push_back({Limit::did_not_resume});
        if (report.verdict == Verdict::identical) {
            report.verdict = Verdict::inconclusive;
        }
    }
}

}  // namespace

std::vector<SettingDifference> pair_settings(const RunInfo& a, const RunInfo& b) {
    auto all = collect(a.settings, [](const Setting& setting) {
        return SettingDifference{setting.name, setting.value, std::nullopt, setting.picks_kernels};
    });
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

std::vector<SettingDifference> differing_settings(const RunInfo& a, const RunInfo& b) {
    std::vector<SettingDifference> all = pair_settings(a, b);
    std::erase_if(all, [](const SettingDifference& setting) { return setting.a == setting.b; });
    return all;
}

Comparer::Comparer(const RunInfo& a, const RunInfo& b)
    : report_{.environment_differences = differing_settings(a, b)},
      origins_({report_.environment_differences, RunSetup(a).benchmarks_cudnn,
                RunSetup(a).device == "cpu", a.has_read_outs && b.has_read_outs}),
      coverage_(a, b),
      have_one_plan_(!a.command.empty() && a.command == b.command &&
                     a.planned_steps == b.planned_steps),
      is_to_resume_(RunSetup(b).is_to_resume) {}

std::optional<StepComparison> Comparer::add(const std::optional<Step>& a,
                                            const std::optional<Step>& b) {
    is_over_ = !a && !b;
    report_.emulated |= (a && is_emulated(*a)) || (b && is_emulated(*b));
    if (report_.steps_compared == 0 && a && !b) {
        origins_.add_earlier_step(0, *a);
    } else if (report_.steps_compared == 0 && b && !a) {
        origins_.add_earlier_step(1, *b);
    }
    if (!coverage_.add(a, b) || !a || !b) {
        return std::nullopt;
    }

    const bool resumes = report_.steps_compared == 0 && a->index != b->index;
    report_.step_offset = resumes ? a->index - b->index : report_.step_offset;
    const PairedStep paired(*a, *b, resumes);
    const std::vector<LayerPair>& layers = paired.layers;
    StepDistances distances = measure_step(a->index, layers);
    StepComparison comparison{a->index, b->index, origins_.add(paired, distances.layers)};
    unpaired_side_ops_ += std::ranges::count_if(paired.ops, [](const OpPair& ops) {
        return (ops.a == nullptr || ops.b == nullptr) &&
               (ops.a != nullptr ? ops.a : ops.b)->on_side_thread;
    });
    has_blind_spots_ |= unpaired_side_ops_ > 0;
    for (const LayerDistance& layer : distances.layers) {
        details_.tensors_compared += layer.distance.measure == Measure::none ? 0 : 1;
        has_blind_spots_ |= layer.distance.measure == Measure::none;
        layers_differ_ |= layer.distance.differs();
    }
    const auto is_unmeasured = [](const LayerDistance& layer) {
        return layer.distance.measure == Measure::unmeasured;
    };
    unmeasured_steps_ += std::ranges::any_of(distances.layers, is_unmeasured) ? 1 : 0;
    has_unread_weights_ |= std::ranges::any_of(layers, is_unread_weight_or_loss);
    note_first_differing_layers(distances);
    note_first_flip(paired);
    details_.level = std::min(details_.level, a->level);
    has_compared_a_loss_ |= distances.growth.loss.measure != Measure::none;
    has_compared_a_result_ |=
        has_compared_a_loss_ || distances.growth.outputs.measure != Measure::none;
    if (!details_.generators_part_at && generators_differ(*a, *b)) {
        details_.generators_part_at = a->index;
    }
    if (!a->is_tail) {
        ++report_.steps_compared;
        note_loss(layers, distances.growth);
        comparison.distances = std::move(distances);
    }
    return comparison;
}

void Comparer::note_first_differing_layers(const StepDistances& distances) {
    if (!details_.layers.empty()) {
        return;
    }
    std::vector<LayerDistance> layers = distances.layers;
    std::erase_if(layers, [](const LayerDistance& layer) {
        return layer.key.role != Role::output && layer.key.role != Role::output_gradient;
    });
    if (std::ranges::any_of(layers, &Distance::differs, &LayerDistance::distance)) {
        details_.layers = std::move(layers);
        details_.layers_step = distances.growth.step;
    }
}

void Comparer::note_first_flip(const PairedStep& step) {
    for (const OpPair& ops : step.ops) {
        if (!details_.first_flip && ops.a != nullptr && ops.b != nullptr &&
            (ops.a->signs != ops.b->signs || pick_differently(ops))) {
            details_.first_flip = {
                step.a->index, ops.a->signs == ops.b->signs ? FlipKind::max_pool : FlipKind::relu,
                ops.a->name.text(), ops.a->site.module.text(), ops.a->site.source.text()};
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

/// Equal steps are no all-clear if one program ended while the other went on to another result.
void Comparer::require_one_end(const std::array<RunEnd, 2>& endings, Report& report) const {
    const auto extra = std::ranges::find(report.caveats, Limit::extra_steps, &Caveat::limit);
    if (report.verdict != Verdict::identical || extra == report.caveats.end()) {
        return;
    }
    if (const std::size_t shorter = extra->run == Side::a ? 1 : 0;
        coverage_.ended_by_itself(shorter, endings.at(shorter))) {
        *extra = {Limit::ended_sooner, side_of(shorter), extra->count};
        report.verdict = Verdict::inconclusive;
    }
}

Report Comparer::report(const RunEnd& a, const RunEnd& b) const {
    Report report = report_;
    report.interrupted = a.ending != Ending::completed || b.ending != Ending::completed;
    const bool failed = a.ending == Ending::failed || b.ending == Ending::failed;
    coverage_.add_caveats({a, b}, report);
    if (unmeasured_steps_ > 0) {
        report.caveats.push_back({.limit = Limit::unmeasured_steps, .count = unmeasured_steps_});
    }
    RecordingReport details = details_;
    origins_.add_to(report, details, is_over_);
    details.would_race = coverage_.would_race();
    details.is_concurrent = coverage_.is_concurrent();
    report.details = details;
    const std::int64_t lead_of_a = coverage_.steps_of(0) - coverage_.steps_of(1);
    if (is_over_ && have_one_plan_ && !report.interrupted && report.step_offset == 0 &&
        lead_of_a != 0 && report.steps_compared > 0) {
        report.origins.push_back(
            {.step = report.steps_compared,
             .phase = Phase::forward,
             .cause = Cause::control_flow,
             .certainty = Certainty::observed,
             .evidence = {Symptom::extra_steps, lead_of_a > 0 ? Side::a : Side::b}});
    }

    // Without a loss, nothing that a forward computes shows at level `state`.
    const bool is_too_coarse = details.level == Level::state && !has_compared_a_loss_;
    if (is_too_coarse) {
        report.caveats.push_back({Limit::no_loss_at_level});
    }
    // The work was then done on other threads or in other processes.
    const bool saw_little = !has_compared_a_result_ && (unpaired_side_ops_ > details.ops_compared ||
                                                        report.find(Limit::note_on_run) != nullptr);
    if (saw_little && report.origins.empty()) {
        report.caveats.push_back({Limit::little_compared});
    }
    // Differing layers decide by themselves, so that no gap in the tracking can hide them.
    const bool saw_values =
        !has_unread_weights_ && !is_too_coarse && !saw_little &&
        (details.tensors_compared > 0 || (details.ops_compared > 0 && !has_blind_spots_));
    if (layers_differ_ || !report.origins.empty()) {
        report.verdict = Verdict::diverged;
    } else if (report.verdict != Verdict::diverged && !failed && saw_values &&
               report.find(Limit::resumed_from_twin) == nullptr &&
               report.find(Limit::missing_ranks) == nullptr) {
        report.verdict = Verdict::identical;
    }
    report.add_outputs(outputs_, std::max<StepIndex>(0, coverage_.steps_of(0) - 1));
    if (!report.origins.empty() && report.origins.front().is_in_an_output()) {
        origins_.follow_into_output(report.origins.front());
    }
    if (is_to_resume_) {
        require_a_resume(report);
    }
    if (is_over_) {
        require_one_end({a, b}, report);
    }
    return report;
}

}  // namespace twinrun
