#include <fmt/format.h>

#include "core/base/text.h"
#include "core/plan/switchable_ops.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

constexpr const char* run_twins = "run `twinrun run -o s.h5 -- python train.py`.";

std::string kernel_name(const KernelChoice& kernel) {
    return kernel.delegation == Delegation::pytorch_deterministic ? "stock deterministic"
                                                                  : name_of(kernel.mode);
}

std::string why_the_order_differs(const Evidence& seen) {
    return seen.kernel_a == seen.kernel_b
               ? "This op adds its terms in an order that changes from run to run, and each order "
                 "rounds differently. "
               : fmt::format(
                     "Run A used the {} kernel and run B the {} one, which add in different "
                     "orders. ",
                     kernel_name(seen.kernel_a), kernel_name(seen.kernel_b));
}

std::string how_to_fix_the_order(const Origin& origin) {
    const std::string& op = origin.kernel_switch;
    if (op == cudnn_attention_backward) {
        return fmt::format(
            "cuDNN's attention has no deterministic backward. Have another backend picked "
            "(--kernels {}=deterministic). In PyTorch, call "
            "torch.use_deterministic_algorithms(True) before the forward.",
            op);
    }
    if (origin.evidence.kernel_a.delegation == Delegation::pytorch_has_none) {
        return "Neither twinrun nor PyTorch has a deterministic kernel for it; use another op, or "
               "run this one on the CPU.";
    }
    if (op.empty()) {
        return "Try torch.use_deterministic_algorithms(True).";
    }
    return fmt::format(
        "Switch it to the deterministic kernel and run again (--kernels {}=deterministic).{}", op,
        op.starts_with("aten::convolution")
            ? " In PyTorch, set torch.backends.cudnn.deterministic = True."
            : "");
}

/// For values that differ when they reach PyTorch.
Diagnosis diagnose_outside_values(const Origin& origin) {
    const Evidence& seen = origin.evidence;
    const bool is_batch = origin.op == pseudo_ops::batch;
    const bool is_reordered = seen.symptom == Symptom::reordered_input;
    const std::string what = is_batch ? "the batch" : "an input that came from outside";
    Diagnosis words{
        what + " differs",
        is_batch ? "Check the sampler, the order of the files, and that the dataset seeds every "
                   "generator that it makes: numpy.random.default_rng() with no seed never repeats."
                 : "Check that both runs load the same data in the same order."};
    if (is_reordered) {
        words = {what + " holds the same values in another order",
                 "Sort whatever comes from a set, a dict of one or a folder listing, and seed "
                 "every shuffle."};
    } else if (seen.symptom == Symptom::arguments) {
        words = {"same tensors, different arguments",
                 "Find where the numbers that this call is given come from."};
    }
    if (seen.generator == HostGenerator::none) {
        return words;
    }
    const bool is_numpy = seen.generator == HostGenerator::numpy;
    return {
        fmt::format("{}, and {}'s global generator was drawn from in different states",
                    words.evidence, is_numpy ? "NumPy" : "Python"),
        fmt::format(
            "Call {}random.seed before this line; torch.manual_seed does not reach that "
            "generator.{}",
            is_numpy ? "numpy." : "",
            is_reordered ? " If the order is that of a set or a folder listing, sort it." : "")};
}

/// Empty, or sentences that each end in a space.
std::string what_the_logs_suggest(const Origin& origin) {
    const Evidence& seen = origin.evidence;
    if (origin.cause != Cause::unknown) {
        return origin.cause == Cause::data
                   ? "The runs load different samples: seed the sampler, and the DataLoader's "
                     "workers. "
                   : "The learning rates differ: compare the runs' settings and schedules. ";
    }
    switch (seen.history) {
        case LogHistory::starts_late:
            return fmt::format(
                "The first values logged already differ, so the runs part somewhere up to step {}: "
                "log every step to see where. ",
                origin.step);
        case LogHistory::differs_at_once:
            return "The first values already differ: check that the weights, the data and dropout "
                   "are all seeded. ";
        case LogHistory::rounded:
            return "Rounding hides smaller differences, so the runs may have parted earlier: log "
                   "repr(loss.item()) at every step. ";
        case LogHistory::has_gap:
            return fmt::format(
                "The runs part somewhere in steps {} to {}, as far as the logged values show. ",
                seen.last_equal_step + 1, origin.step);
        case LogHistory::only_first_is_equal:
            return fmt::format("{} step {}'s backward or update is the suspect. ",
                               seen.sample_indices_agree
                                   ? "The sample indices are equal and only the first loss is too, "
                                     "so the data order is fine and"
                                   : "Only the first loss is equal, so the runs start alike: "
                                     "unless the next batch differs,",
                               seen.last_equal_step);
        default:
            return seen.sample_indices_agree
                       ? "The sample indices are equal, so the data order is fine. "
                       : "";
    }
}

Diagnosis diagnose_symptom(const Origin& origin) {
    const Evidence& seen = origin.evidence;
    const std::string side = name_of(seen.only_in.value_or(Side::a));
    const std::string same_inputs = "same inputs, different result";
    const std::string settings = join(seen.settings, ", ");
    const auto of_layer = [&](const char* clause) -> Diagnosis {
        return {"this " + describe(seen.role) + clause,
                is_state(seen.role) ? "Check that both runs build or restore the same weights, "
                                      "buffers and optimizer state."
                                    : "Look for code that bypasses PyTorch's dispatcher."};
    };
    const auto of_checkpoint = [](const std::string& clause) -> Diagnosis {
        return {clause, std::string("A checkpoint cannot name the step or the op: ") + run_twins};
    };
    const auto of_log = [&](const std::string& clause) -> Diagnosis {
        return {seen.series + clause,
                what_the_logs_suggest(origin) + "A log cannot name the op: " + run_twins};
    };

    switch (seen.symptom) {
        case Symptom::stored_words:
            break;
        case Symptom::unexplained_result:
            return {same_inputs,
                    "Nothing recorded explains this. --explain runs the op alone, many times, on "
                    "the same inputs."};
        case Symptom::unconfirmed_inputs:
            return {"a different result, and it is unconfirmed that the inputs were the same",
                    "This op is not known to race, and only a sample of its inputs was read again "
                    "after the ops that made them. "
                    "Look for code that writes to them by a raw pointer, such as an extension. "
                    "--explain reads them again in full, and replays the op."};
        case Symptom::unread_inputs:
            return {"a different result from inputs that were not read",
                    "Compare this op's inputs yourself; twinrun cannot read their kind."};
        case Symptom::other_setup:
            return {
                same_inputs + " in another set-up",
                fmt::format("The runs differ in what picks this op's kernel ({}{}{}). Neither "
                            "result is more correct. Make the set-ups equal, and compare again.",
                            seen.strides_differ ? "the strides of its inputs" : "",
                            seen.strides_differ && !settings.empty() ? ", " : "", settings)};
        case Symptom::compiled_result:
            return {same_inputs + " from compiled code",
                    "Call torch.use_deterministic_algorithms(True) before the model is compiled, "
                    "and the compiler generates no atomic adds."};
        case Symptom::rounded_result:
            return {"same inputs, and results that differ by rounding",
                    "This op probably adds its terms in an order that changes, as atomic adds do. "
                    "Give it a fixed order, or use an op that has one. --explain runs it alone, "
                    "many times."};
        case Symptom::reordered_tensors:
            return {"this line takes the same tensors in another order",
                    "A set of tensors is ordered by their addresses, and one of strings by their "
                    "hashes. Use a list, as in list(model.parameters()), or sorted(…)."};
        case Symptom::triton_result:
            return {same_inputs + " from a Triton kernel",
                    "Look in it for tl.atomic_add, for programs that store to one place, and for "
                    "triton.autotune, which may pick another configuration in each run."};
        case Symptom::cudnn_benchmark:
            return {same_inputs + " under cudnn.benchmark",
                    "Each run times cuDNN's algorithms and keeps the fastest, so two runs can pick "
                    "two. Set torch.backends.cudnn.benchmark = False. Some of those algorithms "
                    "also race, so set torch.backends.cudnn.deterministic = True as well."};
        case Symptom::contested_cells:
            return {"same inputs, and several values are aimed at " +
                        (origin.contested_cells == 1
                             ? "one cell"
                             : "each of " + counted(origin.contested_cells.value_or(0), "cell")),
                    "This is not rounding: whichever value is written last stays. Make the indices "
                    "unique, or fix the order. " +
                        how_to_fix_the_order(origin)};
        case Symptom::reordered_sum:
            return {same_inputs, why_the_order_differs(seen) + how_to_fix_the_order(origin)};
        case Symptom::generator_state:
            return {"the random generator was in different states",
                    "Give both runs the same seed before this line, and check that neither draws "
                    "more numbers before it."};
        case Symptom::unwritten_memory:
            return {"memory allocated here is read before any op has filled it",
                    "Fill it first, or allocate it with torch.zeros. If a kernel of your own fills "
                    "it, that kernel's results differ."};
        case Symptom::changed_outside_ops:
            return {"one of the model's tensors changed outside any op",
                    "Look for writes through NumPy or raw pointers before this line."};
        case Symptom::outside_input:
        case Symptom::reordered_input:
        case Symptom::arguments:
            return diagnose_outside_values(origin);
        case Symptom::other_layout:
            return {fmt::format("it is given {} in run A and {} in run B", seen.a, seen.b),
                    "The runs batch, shard, fuse or type their tensors in different ways, so their "
                    "bits cannot be equal."};
        case Symptom::hyper_parameters:
            return {"same tensors, different hyper-parameters",
                    "Compare the learning rate, its schedule and the optimizer's other settings."};
        case Symptom::collective_setup:
            return {"its result differs in another set-up",
                    "The runs differ in what may decide the order in which NCCL adds (" + settings +
                        "). Make the set-ups equal, and compare again."};
        case Symptom::collective_result:
            return {"its result differs, though no recorded rank gave it different values",
                    "If ranks on other nodes were not recorded, compare them too. Otherwise the "
                    "backend adds in another order: fix its algorithm, as NCCL_ALGO does."};
        case Symptom::extra_draw:
            return {"only run " + side + " draws random numbers here",
                    "Every later draw from that generator is shifted. Give this call a generator "
                    "of its own, or put it inside torch.random.fork_rng()."};
        case Symptom::extra_op:
            return {"only run " + side + " executes this op",
                    "The runs take different paths here. Compare their code and options."};
        case Symptom::extra_steps:
            return {"only run " + side + " goes on to this step",
                    "Find what ends the loop: a time limit, early stopping, or a file that the "
                    "first run left."};
        case Symptom::layer_values:
            return of_layer(" differs, and no op made it so");
        case Symptom::unrecorded_ops:
            return {"the values differ, and this step's ops were not recorded",
                    "Record the steps around it with --detail."};
        case Symptom::extra_layer:
            return of_layer(" is in one run only");
        case Symptom::tensor_values:
            if (seen.a == seen.b) {  // Only short values are given, and for others the layout.
                return of_checkpoint("its values differ");
            }
            [[fallthrough]];
        case Symptom::tensor_layout:
            return of_checkpoint(fmt::format("it is {} in A and {} in B", seen.a, seen.b));
        case Symptom::extra_tensor:
            return of_checkpoint("only file " + side + " has it");
        case Symptom::logged_text:
            return of_log(" differs");
        case Symptom::logged_values:
            return of_log(fmt::format(" is {} in run A and {} in run B", seen.a, seen.b));
        case Symptom::logged_gap:
            return of_log(seen.gap.ulps && *seen.gap.ulps <= 10'000
                              ? fmt::format(" differs by {} ULP", *seen.gap.ulps)
                              : fmt::format(" differs by {:.3g}", seen.gap.absolute));
    }
    return {seen.stored_clause, seen.stored_advice};
}

std::string title_of(const std::string& op) {
    if (op == "aten::lift_fresh") {
        return "making a tensor";
    }
    const SwitchableOp* const switchable = find_switchable_op(op);
    return switchable != nullptr ? switchable->title : op;
}

std::string time_of(const Origin& origin) {
    // In the order of Stage.
    static constexpr auto stages = std::to_array<const char*>(
        {"", "before the forward", "after the backward", "after the last step"});
    const Phase phase = origin.phase.value_or(Phase::setup);
    if (origin.evidence.stage != Stage::in_phase) {
        return stages.at(static_cast<std::size_t>(origin.evidence.stage));
    }
    return "in the " + (phase == Phase::setup ? "set-up" : name_of(phase));
}

}  // namespace

std::string place_of(const Origin& origin) {
    const std::string rank = origin.rank == no_rank ? "" : fmt::format("on rank {}, ", origin.rank);
    if (origin.op.empty()) {
        return rank + "in " + (origin.module.empty() ? "the loop" : origin.module);
    }
    return fmt::format("{}{}{}{} ({})", rank, time_of(origin), origin.module.empty() ? "" : " of ",
                       origin.module, title_of(origin.op));
}

Diagnosis diagnose(const Origin& origin) {
    Origin bare = origin;
    if (!origin.leads.empty()) {
        bare.evidence.generator = HostGenerator::none;  // A lead knows more than the step's end.
    }
    Diagnosis words = diagnose_symptom(bare);
    for (const Lead& lead : origin.leads) {
        const auto [clause, advice] = diagnose(lead, origin);
        if (&lead == &origin.leads.front()) {
            const bool says_it_all = origin.evidence.symptom == Symptom::generator_state &&
                                     lead.reason != Reason::drawn_apart;
            words = {says_it_all ? clause : words.evidence + "; " + clause, advice};
        } else if (lead.reason == Reason::sample_values || lead.reason == Reason::other_samples) {
            words.evidence += "; " + clause;
        } else {
            words.advice += fmt::format(" Also, {}. {}", clause, advice);
        }
    }
    for (const Lead& lead : origin.not_restored) {
        const auto [clause, advice] = diagnose(lead, origin);
        words.advice += fmt::format(" Also, {}. {}", clause, advice);
    }
    return words;
}

}  // namespace twinrun
