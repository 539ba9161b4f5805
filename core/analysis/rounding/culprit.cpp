#include "core/analysis/rounding/culprit.h"

#include <map>
#include <ranges>
#include <set>

#include "core/analysis/origins/op_traits.h"
#include "core/analysis/rounding/magnitudes.h"

namespace twinrun {
namespace {

/// These ops only move values, so they are blamed only if no other op can be.
bool only_copies(const OpRecord& op) {
    const std::string& name = op.name.text();
    return name == "aten::copy_" || name == "aten::clone" || name == "aten::fill_" ||
           name == "aten::zero_" || name == pseudo_ops::unwritten;
}

/// The results of one run's step, to look for those of the other among them.
class OpResults {
public:
    explicit OpResults(const Step& step) {
        for_each_operand(step, [this](const Operand& operand) { hashes_.insert(operand.hash); });
        for (const OpRecord& op : step.ops) {
            for (std::size_t at = 0; at < std::min(op.sketches.size(), op.outputs.size()); ++at) {
                sketches_.emplace(elements_in(op.outputs[at]), &op.sketches[at]);
            }
        }
    }

    [[nodiscard]] bool has(Hash hash) const { return hashes_.contains(hash); }

    /// Whether one of these, times `scale`, is within the tolerance of that result.
    [[nodiscard]] bool has_near(const OpRecord& op, std::size_t output, double tolerance,
                                double scale) const {
        if (output >= op.sketches.size()) {
            return false;
        }
        const Summary& own = op.sketches[output];
        const auto [first, last] = sketches_.equal_range(elements_in(op.outputs[output]));
        return std::any_of(first, last, [&](const auto& other) {
            return sketched_distance(own, *other.second, 1 / scale) <= tolerance * own.norm;
        });
    }

private:
    std::unordered_set<Hash> hashes_;
    std::multimap<double, const Summary*> sketches_;
};

/// The ops of one run that lead to the suspect tensor and have no match in the other run.
class Stretch {
public:
    Stretch(const CulpritClues& clues, const RunSteps& runs, std::size_t run, Phase phase)
        : clues_(&clues),
          run_(runs[run]),
          other_run_(runs[1 - run]->step),
          phase_(phase),
          scale_(run == 1 ? clues.scale : 1 / clues.scale) {
        std::optional<OpOutput> start;
        std::vector<OpOutput> agreeing;
        for (const Piece& piece : run_->pieces) {
            if (piece.record->key == clues.keys[run]) {
                start = piece.writer;
            } else if (piece.writer && clues.agreeing[run].contains(piece.record->key)) {
                agreeing.push_back(*piece.writer);
            }
        }
        for (const FoundState& state : run_->step.found_state) {
            state_.insert(state.operand.buffer);
        }
        if (start) {
            // An op that also feeds a result which agrees is not to blame, as with a shared mask.
            walk_back(agreeing, [](OpOutput /*result*/) { return false; });
            passed_.erase(*start);
            last = &run_->step.ops[start->op];
            keep_suspects(
                walk_back({*start}, [this](OpOutput result) { return ends_the_walk(result); }));
        }
    }

    /// Whether the op takes values that no op of this step made, and that the other run never saw.
    [[nodiscard]] bool has_other_inputs(const OpRecord& op) const {
        return std::ranges::any_of(
            run_->flow.inputs[&op - run_->step.ops.data()].from_outside,
            [this](const Operand* input) { return !other_run_.has(input->hash); });
    }

    std::vector<const OpRecord*> ops;  ///< In their order.
    const OpRecord* last = nullptr;    ///< The one that wrote the tensor, even if it has a match.

private:
    [[nodiscard]] const Operand& operand_of(OpOutput result) const {
        return run_->step.ops[result.op].outputs[result.output];
    }

    [[nodiscard]] bool ends_the_walk(OpOutput result) const {
        const OpRecord& op = run_->step.ops[result.op];
        // The backward reads what the forward has saved, and a rewritten forward saves other
        // things.
        const bool is_earlier =
            op.phase < phase_ && (op.phase == Phase::setup || phase_ == Phase::optimizer ||
                                  !op.site.module.empty() || !comes_after_a_backward(result.op));
        const bool builds_state =
            op.phase == Phase::setup && state_.contains(operand_of(result).buffer);
        const double tolerance = clues_->tolerance;
        return (phase_ != Phase::forward && is_earlier) || builds_state ||
               other_run_.has(operand_of(result).hash) ||
               (tolerance > 0 &&
                (other_run_.has_near(op, result.output, tolerance, 1) ||
                 (scale_ != 1 && other_run_.has_near(op, result.output, tolerance, scale_))));
    }

    [[nodiscard]] bool comes_after_a_backward(std::size_t op) const {
        const auto earlier = std::views::reverse(std::span(run_->step.ops).first(op));
        const auto last_pass = std::ranges::find_if(earlier, [](const OpRecord& other) {
            return other.phase == Phase::backward || !other.site.module.empty();
        });
        return last_pass != earlier.end() && last_pass->phase == Phase::backward;
    }

    /// Returns the ops that it has passed.
    std::set<std::uint32_t> walk_back(std::vector<OpOutput> waiting, const auto& ends_at) {
        std::set<std::uint32_t> found;
        while (!waiting.empty()) {
            const OpOutput result = waiting.back();
            waiting.pop_back();
            if (passed_.insert(result).second && !ends_at(result) &&
                found.insert(result.op).second) {
                std::ranges::copy(run_->flow.inputs[result.op].sources,
                                  std::back_inserter(waiting));
            }
        }
        return found;
    }

    /// Two versions spell their masks and tables in many ways. If those are really wrong, the op
    /// that uses them gets the blame.
    void keep_suspects(const std::set<std::uint32_t>& found) {
        std::vector<bool> is_constant;
        for (const OpRecord& op : run_->step.ops) {
            const Dataflow::Inputs& inputs = run_->flow.inputs[is_constant.size()];
            is_constant.push_back(!inputs.is_from_weights && op.generator == Hash::absent &&
                                  !is_arrival(op.name.text()) && op.phase != Phase::backward &&
                                  std::ranges::none_of(inputs.from_outside, has_fractions) &&
                                  std::ranges::all_of(inputs.sources, [&](OpOutput source) -> bool {
                                      return is_constant[source.op];
                                  }));
        }
        for (const std::uint32_t op : found) {
            if (!only_copies(run_->step.ops[op]) && !is_constant[op]) {
                ops.push_back(&run_->step.ops[op]);
            }
        }
    }

    const CulpritClues* clues_;
    const RunStep* run_;
    OpResults other_run_;
    Phase phase_;
    double scale_;
    std::set<OpOutput> passed_;
    std::unordered_set<BufferId> state_;
};

/// The first op for which the other stretch has none of the same name and arguments, or null.
const OpRecord* first_unmatched(const Stretch& own, const Stretch& other) {
    std::vector<const OpRecord*> unused = other.ops;
    for (const OpRecord* op : own.ops) {
        const auto like = std::ranges::find_if(unused, [op](const OpRecord* counterpart) {
            return counterpart->name == op->name && counterpart->scalars == op->scalars;
        });
        if (like == unused.end()) {
            return op;
        }
        unused.erase(like);
    }
    return nullptr;
}

/// Run B is taken for the changed program, so its op comes first.
std::pair<const OpRecord*, Side> pick(const Stretch& a, const Stretch& b, bool has_sketches,
                                      bool are_split_alike) {
    if (b.ops.empty() && !a.ops.empty()) {
        // Run B's result is one that run A has too, so something is left out, if only within an op.
        const bool is_one_op = b.last != nullptr && b.last->name == a.ops.front()->name &&
                               b.last->site.module == a.ops.front()->site.module;
        return is_one_op ? std::pair(b.last, Side::b) : std::pair(a.ops.front(), Side::a);
    }
    if (has_sketches && !b.ops.empty()) {
        return {b.ops.front(), Side::b};
    }
    for (const auto& [own, other, side] : {std::tuple(&b, &a, Side::b), {&a, &b, Side::a}}) {
        if (const OpRecord* const op = are_split_alike ? first_unmatched(*own, *other) : nullptr) {
            return {op, side};
        }
    }
    if (!b.ops.empty() && !a.ops.empty() && are_split_alike) {
        return {b.ops.front(), Side::b};
    }
    return b.last != nullptr ? std::pair(b.last, Side::b) : std::pair(a.last, Side::a);
}

std::string other_weight_of(const OpRecord& op, const Step& step, const CulpritClues& clues) {
    for (const FoundState& state : step.found_state) {
        if (clues.other_weights.contains(state.key) &&
            (std::ranges::count(op.inputs, state.operand.buffer, &Operand::buffer) > 0 ||
             state.key.name->name == op.site.module.text() + ".weight")) {
            return state.key.name.text();
        }
    }
    return "";
}

}  // namespace

void find_culprit(const CulpritClues& clues, const RunSteps& runs, Finding& beyond) {
    const Stretch a(clues, runs, 0, phase_of(beyond.evidence.excess.role));
    const Stretch b(clues, runs, 1, phase_of(beyond.evidence.excess.role));
    const bool are_split_alike = clues.tolerance > 0;
    const bool has_sketches =
        are_split_alike && has_op_sketches(runs[0]->step) && has_op_sketches(runs[1]->step);
    const auto [op, side] = pick(a, b, has_sketches, are_split_alike);
    if (op == nullptr) {
        return;
    }
    blame(*op, side, beyond);
    if (side == Side::b) {
        beyond.place_twin_at(a.ops.empty() ? a.last : a.ops.front(), Side::a);
    }
    Excess& excess = beyond.evidence.excess;
    Symptom& symptom = beyond.evidence.symptom;
    excess.narrowed = has_sketches;
    if (symptom != Symptom::result) {
        return;
    }
    const bool is_in_both_runs = !a.ops.empty() && a.ops.front()->name == op->name;
    excess.weight = side == Side::b && beyond.phase == Phase::forward
                        ? other_weight_of(*op, runs[1]->step, clues)
                        : "";
    if (!excess.weight.empty()) {
        symptom = Symptom::other_weights;
    } else if (op->generator != Hash::absent) {
        symptom = Symptom::random_draws;
    } else if (side == Side::a) {
        symptom = Symptom::missing_op;
    } else if (are_split_alike && beyond.phase == Phase::forward &&
               (is_arrival(op->name.text()) || (is_in_both_runs && b.has_other_inputs(*op)))) {
        symptom = Symptom::other_inputs;
    }
}

void blame(const OpRecord& op, Side run, Finding& beyond) {
    // The optimizer's ops belong to no module, so the finding keeps the module of its tensor.
    const bool keeps_module = op.site.module.empty() && beyond.phase != Phase::forward;
    std::string module = keeps_module ? beyond.module : op.site.module.text();
    beyond.place_at(op);
    beyond.place_twin_at(nullptr, Side::a);
    beyond.module = std::move(module);
    beyond.evidence.excess.run = run;
}

bool has_op_sketches(const Step& step) {
    return std::ranges::any_of(step.ops, [](const OpRecord& op) {
        return !op.sketches.empty() && !hands_out_inputs(op.name.text());
    });
}

}  // namespace twinrun
