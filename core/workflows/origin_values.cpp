#include "core/workflows/origin_values.h"

#include "core/report/wording/tensors.h"
#include "core/session/session_reader.h"
#include "core/tensors/elements.h"
#include "core/trace/journal_names.h"
#include "core/trace/journal_reader.h"
#include "core/trials/trial.h"
#include "core/view/session_browser.h"
#include "core/workflows/origin_op.h"
#include "core/workflows/revision.h"

namespace twinrun {
namespace {

/// For each input and output, whether the runs differ in it.
std::vector<bool> differences_of(const OpPointers& ops) {
    const std::vector<Hash> a = hashes_of(*ops[0]);
    const std::vector<Hash> b = hashes_of(*ops[1]);
    std::vector<bool> differences;
    std::ranges::transform(a, b, std::back_inserter(differences), std::not_equal_to());
    return differences;
}

std::uint64_t bytes_of_operand(const OpRecord& op, std::size_t number) {
    const Layout layout =
        (number < op.inputs.size() ? op.inputs[number] : op.outputs[number - op.inputs.size()])
            .layout;
    const auto names = names_of(DType{});
    const auto* const name = std::ranges::find(names, layout->dtype);
    return name == names.end()
               ? 0
               : layout->element_count() * size_of(static_cast<DType>(name - names.begin()));
}

struct OperandChoice {
    std::vector<std::size_t> operands;
    std::int64_t differing_left_out = 0;
};

/// Picks the tensors that fit the budget, and first those that differ. A compiled backward pass is
/// one op, whose inputs are all of a model's weights and activations.
OperandChoice choose_operands(const OpPointers& ops, std::uint64_t budget) {
    const std::vector<bool> differences = differences_of(ops);
    OperandChoice choice;
    for (const bool differs : {true, false}) {
        for (std::size_t number = 0; number < differences.size(); ++number) {
            const std::uint64_t bytes =
                std::max(bytes_of_operand(*ops[0], number), bytes_of_operand(*ops[1], number));
            if (differences[number] == differs && bytes <= budget) {
                choice.operands.push_back(number);
                budget -= bytes;
            } else if (differences[number] && differs) {
                ++choice.differing_left_out;
            }
        }
    }
    return choice;
}

std::string layout_of(const Tensor& tensor) {
    return LayoutParts{name_of(tensor.dtype), tensor.shape}.text_without_strides();
}

std::optional<OperandDifference> compare_operand(const KeptTensor& a, const KeptTensor& b) {
    OperandDifference found{a.kind, a.number, layout_of(*a.tensor), layout_of(*b.tensor)};
    if (!are_alike(*a.tensor, *b.tensor)) {
        return found;
    }
    const TensorDifference difference = compare_tensors(*a.tensor, *b.tensor);
    if (difference.differing == 0) {
        return std::nullopt;
    }
    found.elements = element_count(*a.tensor);
    found.differing = difference.differing;
    found.at = coordinates_of(difference.worst, a.tensor->shape);
    found.a = describe_value(*a.tensor, difference.worst);
    found.b = describe_value(*b.tensor, difference.worst);
    return found;
}

std::vector<OperandDifference> compare_operands(std::span<const KeptTensor> kept) {
    std::vector<OperandDifference> all;
    for (const KeptTensor& a : kept) {
        const auto b = std::ranges::find_if(kept, [&](const KeptTensor& other) {
            return other.run == Side::b && other.kind == a.kind && other.number == a.number;
        });
        if (a.run == Side::a && b != kept.end()) {
            if (auto difference = compare_operand(a, *b)) {
                all.push_back(std::move(*difference));
            }
        }
    }
    return all;
}

class Keeper {
public:
    Keeper(const Baseline& baseline, const Finding& origin)
        : session_(baseline.workspace.finished_path()),
          detail_(SessionBrowser(baseline.workspace.finished_path()).step(origin.step)),
          ops_(ops_of(origin, detail_)) {
        const TensorSettings& tensors = baseline.request.tensors;
        if (ops_[0] != nullptr) {
            choice_ = choose_operands(ops_, tensors.policy == TensorPolicy::all
                                                ? std::numeric_limits<std::uint64_t>::max()
                                                : tensors.budget);
        }
    }

    [[nodiscard]] bool lacks_anything() const {
        return ops_[0] != nullptr || std::ranges::any_of(detail_.layers, [this](const auto& layer) {
                   return layer.distance.differs() && is_missing(layer);
               });
    }

    [[nodiscard]] Variation ask_for_it(std::uint64_t budget) const {
        const StepIndex step = detail_.step;
        WhatToRecord record{.tensors = {TensorPolicy::automatic, budget, step},
                            .levels = {.level = Level::state, .op_steps = {{step, step}}}};
        for (const std::size_t run : {0, 1}) {
            if (ops_[run] != nullptr) {
                record.kept_ops[run].emplace(address_of(*ops_[run], detail_.runs[run])).operands =
                    choice_.operands;
            }
        }
        return {.record = std::move(record), .last_step = step};
    }

    /// Throws if those runs do not part as the session's did.
    OriginValues take_from(const std::array<Capture, 2>& runs,
                           std::vector<KeptTensor>& kept) const {
        const std::array steps{runs[0].step, runs[1].step};
        OriginValues values{.step = detail_.step, .beyond_budget = choice_.differing_left_out};
        if (ops_[0] != nullptr) {
            const OpPointers again{find_op(steps[0], address_of(*ops_[0], detail_.runs[0])),
                                   find_op(steps[1], address_of(*ops_[1], detail_.runs[1]))};
            if (again[0] == nullptr || again[1] == nullptr ||
                differences_of(again) != differences_of(ops_)) {
                throw Error("Run again, the two runs did not part at this call.");
            }
            values.are_from_other_runs = hashes_of(*again[0]) != hashes_of(*ops_[0]) ||
                                         hashes_of(*again[1]) != hashes_of(*ops_[1]);
            for (const std::size_t run : {0, 1}) {
                for (const KeptTensor& each : runs[run].operands) {
                    kept.push_back({side_of(run), each.kind, each.number,
                                    values.are_from_other_runs, each.tensor});
                }
            }
            values.operands = compare_operands(kept);
        }
        for (const LayerDetail& layer : detail_.layers) {
            keep_layer(layer, steps, kept);
        }
        return values;
    }

    /// What the tensors of run A's steps before this one take.
    [[nodiscard]] std::uint64_t bytes_of_equal_steps() const {
        std::uint64_t bytes = 0;
        for (StepIndex step = 0; step < detail_.step; step = std::max<StepIndex>(1, 2 * step)) {
            const Step stored = session_.step_with_tensors(0, step).value_or(Step());
            for (const LayerRecord& layer : stored.layers) {
                bytes += layer.tensor ? layer.tensor->bytes.size() : 0;
            }
        }
        return bytes;
    }

private:
    [[nodiscard]] bool is_missing(const LayerDetail& layer) const {
        return layer.key.role != Role::loss && !(session_.has_tensor(0, detail_.step, layer.key) &&
                                                 session_.has_tensor(1, detail_.step, layer.key));
    }

    void keep_layer(const LayerDetail& layer, const std::array<Step, 2>& steps,
                    std::vector<KeptTensor>& kept) const {
        std::vector<KeptTensor> both;
        std::array<Hash, 2> hashes{};
        for (const std::size_t run : {0, 1}) {
            const auto index = layer.records[run];
            if (!index) {
                return;
            }
            const LayerRecord& own = detail_.runs[run].layers[*index];
            const auto again = std::ranges::find(steps[run].layers, own.key, &LayerRecord::key);
            if (again == steps[run].layers.end() || !again->tensor) {
                return;
            }
            hashes[run] = again->operand.hash;
            both.push_back({side_of(run), KeptKind::layers, static_cast<std::uint32_t>(*index),
                            hashes[run] != own.operand.hash, again->tensor});
        }
        if (hashes[0] != hashes[1] && layer.distance.differs() && is_missing(layer)) {
            std::ranges::move(both, std::back_inserter(kept));
        }
    }

    SessionReader session_;
    StepDetail detail_;
    OpPointers ops_;
    OperandChoice choice_;
};

std::uint64_t bytes_of_run_a(std::span<const KeptTensor> tensors) {
    std::uint64_t bytes = 0;
    for (const KeptTensor& kept : tensors) {
        bytes += kept.run == Side::a ? kept.tensor->bytes.size() : 0;
    }
    return bytes;
}

bool may_keep_values(const Baseline& baseline, const Results& compared) {
    const Finding* const origin = compared.first_difference();
    return origin != nullptr && origin->level == Level::ops && can_begin_again(compared) &&
           baseline.request.tensors.policy != TensorPolicy::none;
}

std::array<Capture, 2> run_both_again(const Baseline& baseline, const Variation& variation,
                                      StepIndex step) {
    baseline.observer.on_stage("Running both again up to step " + std::to_string(step) +
                               ", to keep the values that differ");
    Trial pair = run_trial(baseline, Runs::all, variation);
    pair.compare(Trial::Session::saved);
    const SessionReader session(pair.session());
    const auto of_run = [&](std::size_t run) {
        return Capture(session.step_with_tensors(run, step).value_or(Step()), pair.journal(run));
    };
    return {of_run(0), of_run(1)};
}

}  // namespace

Capture::Capture(Step of_origin, const std::filesystem::path& journal)
    : step(std::move(of_origin)) {
    if (!exists(replay_journal(journal))) {
        return;
    }
    const auto add = [&](KeptKind kind, const std::vector<ReplayTensor>& tensors) {
        for (const ReplayTensor& each : tensors) {
            operands.push_back({Side::a, kind, each.number, false, each.tensor});
        }
    };
    JournalReader reader(replay_journal(journal));
    add(KeptKind::inputs, reader.next_record<ReplayStart>().value_or(ReplayStart()).inputs);
    add(KeptKind::outputs, reader.next_record<ReplayResult>().value_or(ReplayResult()).outputs);
}

std::optional<WhatToRecord> record_for_values(const Baseline& baseline, const Results& compared) {
    if (!may_keep_values(baseline, compared)) {
        return std::nullopt;
    }
    const Keeper keeper(baseline, *compared.first_difference());
    return keeper.ask_for_it(baseline.request.tensors.budget).record;
}

void keep_origin_values(const Baseline& baseline, Results& compared, TrialResults& found,
                        const std::optional<std::array<Capture, 2>>& of_earlier_trials) {
    if (!may_keep_values(baseline, compared)) {
        return;
    }
    const RecordRequest& request = baseline.request;
    const StepIndex step = compared.first_difference()->step;
    std::optional<OriginValues>& values = found.origin_values;
    try {
        const Keeper keeper(baseline, *compared.first_difference());
        if (!keeper.lacks_anything()) {
            return;
        }
        values = keeper.take_from(
            of_earlier_trials
                ? *of_earlier_trials
                : run_both_again(baseline, keeper.ask_for_it(request.tensors.budget), step),
            found.kept_tensors);
        if (request.tensors.policy == TensorPolicy::all || request.levels.detail) {
            return;  // The user has asked for these tensors, whatever the budget.
        }
        if (const std::uint64_t of_equal_steps = keeper.bytes_of_equal_steps();
            of_equal_steps > 0 &&
            of_equal_steps + bytes_of_run_a(found.kept_tensors) > request.tensors.budget) {
            compared = revise_session(baseline, [step](std::size_t /*run*/, Step& each) {
                for (LayerRecord& layer : each.layers) {
                    layer.tensor = each.index < step ? nullptr : layer.tensor;
                }
            });
        }
    } catch (const Error& error) {
        if (!values) {
            values = {.step = step, .why_not = why_not_made(error)};
        }
    }
}

}  // namespace twinrun
