#include "core/analysis/origins/causes.h"

#include <utility>

#include "core/analysis/origins/op_traits.h"
#include "core/base/text.h"
#include "core/plan/switchable_ops.h"

namespace twinrun {
namespace {

std::vector<std::string> names_of_differing(const SetupClues& setups, const auto& is_relevant) {
    std::vector<std::string> names;
    for (const SettingDifference& setting : setups.differences) {
        if (std::invoke(is_relevant, setting)) {
            names.push_back(setting.name);
        }
    }
    return names;
}

std::string switch_of(const OpRecord& op) {
    const std::string own = switch_name(op.name.text());
    return own.empty() ? op.switchable_part.text() : own;
}

/// For an op that gave two results though nothing in the set-ups picks another kernel for it.
std::pair<Cause, Symptom> judge_kernel(const OpRecord& op, const KernelChoice& of_b,
                                       const SetupClues& setups) {
    const std::string& name = op.name.text();
    if (name == pseudo_ops::compiled || is_triton_kernel(name)) {
        return {Cause::unknown,
                is_triton_kernel(name) ? Symptom::triton_result : Symptom::compiled_result};
    }
    // cuDNN then times its algorithms at the first call of each shape, and keeps the fastest.
    if (setups.benchmarks_cudnn && op.kernel == KernelChoice() && of_b == KernelChoice() &&
        switch_of(op).starts_with("aten::convolution")) {
        return {Cause::environment, Symptom::cudnn_benchmark};
    }
    const bool may_race =
        op.kernel != of_b || !is_deterministic(op.kernel) || !op.switchable_part.empty();
    if (may_race && op.contested_cells > 0) {
        return {Cause::write_race, Symptom::contested_cells};
    }
    if (may_race &&
        (op_sums(name) || races_on_purpose(op.kernel.mode) || races_on_purpose(of_b.mode))) {
        return {Cause::accumulation_order, Symptom::reordered_sum};
    }
    return {Cause::unknown, Symptom::unexplained_result};
}

}  // namespace

Finding origin_at(const OpRecord& op, Cause cause, Evidence evidence) {
    // Set-ups differ in many ways at once, and the recording does not show which one matters.
    const bool is_a_guess = cause == Cause::unknown ||
                            (cause == Cause::environment && !evidence.is({Symptom::other_layout}));
    Finding origin{.phase = op.phase,
                   .rank = op.rank,
                   .cause = cause,
                   .certainty = is_a_guess ? Certainty::unknown : Certainty::observed,
                   .evidence = std::move(evidence)};
    origin.place_at(op);
    return origin;
}

bool is_known_to_race(const OpPair& ops, const SetupClues& setups) {
    const std::string name = switch_of(*ops.a);
    // On a CPU, PyTorch's own kernels race only where they write by an index.
    const bool stock_races = setups.is_on_cpu
                                 ? name == "aten::index_put" || name.starts_with("aten::put")
                                 : !name.empty();
    return stock_races || ops.a->contested_cells > 0 || ops.a->kernel != ops.b->kernel ||
           races_on_purpose(ops.a->kernel.mode);
}

Finding kernel_origin(const OpPair& ops, const SetupClues& setups) {
    const OpRecord& op = *ops.a;
    if (std::ranges::count(op.inputs, Hash::unread, &Operand::hash) > 0) {
        return origin_at(op, Cause::unknown, {Symptom::unread_inputs});
    }
    for (std::size_t at = 0; at < op.inputs.size(); ++at) {
        if (const Layout a = op.inputs[at].layout, b = ops.b->inputs[at].layout;
            a->shape != b->shape) {
            return origin_at(op, Cause::environment,
                             {.symptom = Symptom::other_layout,
                              .a = a->text_without_strides(),
                              .b = b->text_without_strides()});
        }
    }
    const Evidence pickers{
        .symptom = Symptom::other_setup,
        .strides_differ =
            !std::ranges::equal(op.inputs, ops.b->inputs, {}, &Operand::layout, &Operand::layout),
        .settings = names_of_differing(setups, &SettingDifference::picks_kernels)};
    // twinrun's own kernels are picked by their mode and by nothing else.
    if (op.kernel.mode == KernelMode::stock && ops.b->kernel.mode == KernelMode::stock &&
        (pickers.strides_differ || !pickers.settings.empty())) {
        return origin_at(op, Cause::environment, pickers);
    }
    auto [cause, symptom] = judge_kernel(op, ops.b->kernel, setups);
    if ((op.has_kept_hash || ops.b->has_kept_hash) && !is_known_to_race(ops, setups) &&
        symptom != Symptom::compiled_result && symptom != Symptom::triton_result) {
        cause = Cause::unknown;
        symptom = Symptom::unconfirmed_inputs;
    }
    Finding origin = origin_at(
        op, cause, {.symptom = symptom, .kernel_a = op.kernel, .kernel_b = ops.b->kernel});
    if (!op.channels.empty()) {
        origin.certainty = Certainty::unknown;  // It may have begun inside another rank's call.
    }
    origin.kernel_switch = switch_of(op).empty() ? switch_of(*ops.b) : switch_of(op);
    if (cause == Cause::write_race) {
        origin.contested_cells = op.contested_cells;
    }
    return origin;
}

Finding outside_input_origin(const OpPair& ops, const Operand& input, bool belongs_to_model,
                             const SetupClues& setups) {
    const OpRecord& op = *ops.a;
    if (op.name.text() == pseudo_ops::unwritten) {
        return origin_at(op, Cause::uninitialized_memory, {Symptom::unwritten_memory});
    }
    // Between two runs of one command, another shape means other data. Between two versions of a
    // program, it more likely means that they batch or type their tensors differently.
    const auto counterpart =
        static_cast<std::size_t>(std::ranges::find(op.inputs, input) - op.inputs.begin());
    if (!setups.differences.empty() && counterpart < ops.b->inputs.size()) {
        const Evidence layouts{.symptom = Symptom::other_layout,
                               .a = input.layout->text_without_strides(),
                               .b = ops.b->inputs[counterpart].layout->text_without_strides()};
        if (layouts.a != layouts.b) {
            return origin_at(op, Cause::environment, layouts);
        }
    }
    if (belongs_to_model) {
        return origin_at(op, Cause::state, {Symptom::changed_outside_ops});
    }
    // Unless the op makes a batch, its unordered hash covers only the inputs that are new.
    const bool is_covered = input.buffer_is_new || is_arrival(op.name.text()) ||
                            std::ranges::none_of(op.inputs, &Operand::buffer_is_new);
    const bool is_reordered =
        is_covered && op.unordered != Hash::absent && op.unordered == ops.b->unordered;
    return origin_at(op, Cause::data,
                     {is_reordered ? Symptom::reordered_input : Symptom::outside_input});
}

Finding argument_origin(const OpRecord& op) {
    return op.phase == Phase::optimizer ? origin_at(op, Cause::state, {Symptom::hyper_parameters})
                                        : origin_at(op, Cause::data, {Symptom::arguments});
}

Finding collective_origin(const OpRecord& op, const SetupClues& setups) {
    const auto settings = names_of_differing(setups, [](const SettingDifference& setting) {
        return lower_case(setting.name).starts_with("nccl");
    });
    return settings.empty()
               ? origin_at(op, Cause::unknown, {Symptom::collective_result})
               : origin_at(op, Cause::environment,
                           {.symptom = Symptom::collective_setup, .settings = settings});
}

Finding unexplained_layer_origin(const LayerKey& key, Phase phase, bool in_both_runs) {
    LayerNameParts name = *key.name;
    const Rank rank = std::exchange(name.rank, no_rank);
    return {.phase = phase,
            .module = name.text(),
            .rank = rank,
            .cause = is_state(key.role) ? Cause::state : Cause::unknown,
            .evidence = {.symptom = in_both_runs ? Symptom::layer_values : Symptom::extra_layer,
                         .role = key.role}};
}

}  // namespace twinrun
