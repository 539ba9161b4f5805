// The words for what is seen at an op or a layer.

#include "core/analysis/origins/op_traits.h"
#include "core/plan/switchable_ops.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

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

std::string how_to_fix_the_order(const Finding& finding) {
    const std::string& op = finding.kernel_switch;
    if (op == cudnn_attention_backward) {
        return fmt::format(
            "cuDNN's attention has no deterministic backward. Have another backend picked "
            "(--kernels {}=deterministic). In PyTorch, call "
            "torch.use_deterministic_algorithms(True) before the forward.",
            short_kernels(op));
    }
    if (finding.evidence.kernel_a.delegation == Delegation::pytorch_has_none) {
        return "Neither twinrun nor PyTorch has a deterministic kernel for it; use another op, or "
               "run this one on the CPU.";
    }
    if (op.empty()) {
        return "Try torch.use_deterministic_algorithms(True).";
    }
    return fmt::format(
        "Switch it to the deterministic kernel and run again (--kernels {}=deterministic).{}",
        short_kernels(op),
        op.starts_with("aten::convolution")
            ? " In PyTorch, set torch.backends.cudnn.deterministic = True."
            : "");
}

/// For values that already differ when they reach PyTorch.
Wording words_for_outside_values(const Finding& finding) {
    const bool is_batch = finding.op == pseudo_ops::batch;
    const bool makes_a_tensor = is_arrival(finding.op) && !is_batch;
    const std::string tensor = is_batch ? "the batch" : "an input from outside PyTorch";
    if (finding.evidence.symptom == Symptom::reordered_input) {
        return {
            (makes_a_tensor ? "it is given" : tensor + " holds") +
                " the same values in another order",
            "Sort whatever comes from a set or from a folder's listing, and seed every shuffle."};
    }
    return {makes_a_tensor ? "the numbers passed in differ" : tensor + " differs",
            is_batch
                ? "Check the sampler, the order of the files, and that the dataset seeds every "
                  "generator that it makes: numpy.random.default_rng() with no seed never repeats."
                : "Check that both runs load the same data in the same order."};
}

}  // namespace

std::optional<Wording> words_for_op(const Evidence& seen, const Finding& finding) {
    const std::string side = name_of(seen.only_in.value_or(Side::a));
    const std::string same_inputs = "same inputs, different result";
    const std::string settings = join(seen.settings, ", ");
    const auto of_layer = [&](const char* clause) -> Wording {
        return {"this " + describe(seen.role) + clause,
                is_state(seen.role) ? "Check that both runs build or restore the same weights, "
                                      "buffers and optimizer state."
                                    : "Look for code that bypasses PyTorch's dispatcher."};
    };

    switch (seen.symptom) {
        case Symptom::unexplained_result:
            return Wording{
                same_inputs,
                "Nothing recorded explains this. --explain runs the op alone, many times, on "
                "the same inputs."};
        case Symptom::unconfirmed_inputs:
            return Wording{
                "a different result, from inputs that may differ too",
                "This op is not known to race, and only a sample of its inputs was read again "
                "after the ops that made them. "
                "Look for code that writes to them by a raw pointer, such as an extension. "
                "--explain reads them again in full, and replays the op."};
        case Symptom::unread_inputs:
            return Wording{"a different result from inputs that were not read",
                           "Compare this op's inputs yourself; twinrun cannot read their kind."};
        case Symptom::other_setup:
            return Wording{
                same_inputs + " in another set-up",
                fmt::format("The runs differ in what may pick this op's kernel ({}{}{}). Neither "
                            "result is more correct. --kernels portable gives the same bits in "
                            "both; or make the set-ups equal, and compare again.",
                            seen.strides_differ ? "the strides of its inputs" : "",
                            seen.strides_differ && !settings.empty() ? ", " : "", settings)};
        case Symptom::compiled_result:
            return Wording{
                same_inputs + " from compiled code",
                "Call torch.use_deterministic_algorithms(True) before the model is compiled, "
                "and the compiler generates no atomic adds."};
        case Symptom::rounded_result:
            return Wording{
                "same inputs, and results that differ by rounding",
                "This op may add its terms in an order that changes, as atomic adds do. "
                "Give it a fixed order, or use an op that has one. --explain runs it alone, "
                "many times."};
        case Symptom::reordered_tensors:
            return Wording{
                "this line takes the same tensors in another order",
                "A set of tensors is ordered by their addresses, and one of strings by their "
                "hashes. Use a list, as in list(model.parameters()), or sorted(…).",
                true};
        case Symptom::triton_result:
            return Wording{
                same_inputs + " from a Triton kernel",
                "Look in it for tl.atomic_add, for programs that store to one place, and for "
                "triton.autotune, which may pick another configuration in each run."};
        case Symptom::cudnn_benchmark:
            return Wording{
                same_inputs + " under cudnn.benchmark",
                "Each run times cuDNN's algorithms and keeps the fastest, so two runs may pick "
                "different ones. Set torch.backends.cudnn.benchmark = False. Some of those "
                "algorithms also race, so set torch.backends.cudnn.deterministic = True as well."};
        case Symptom::contested_cells:
            return Wording{
                "same inputs, and several values are written to " +
                    (finding.contested_cells == 1
                         ? "one cell"
                         : "each of " + counted(finding.contested_cells.value_or(0), "cell")),
                "This is not rounding: whichever value is written last stays. Make the indices "
                "unique, or fix the order. " +
                    how_to_fix_the_order(finding)};
        case Symptom::reordered_sum:
            return Wording{same_inputs,
                           why_the_order_differs(seen) + how_to_fix_the_order(finding)};
        case Symptom::generator_state:
            return Wording{
                "the random generator was in different states",
                "Give both runs the same seed before this line, and check that neither draws "
                "more numbers before it."};
        case Symptom::unwritten_memory:
            return Wording{
                "memory allocated here is read before any op has filled it",
                "Fill it first, or allocate it with torch.zeros. If a kernel of your own fills "
                "it, that kernel's results differ.",
                true};
        case Symptom::changed_outside_ops:
            return Wording{"one of the model's tensors changed outside any op",
                           "Look for writes through NumPy or raw pointers before this line."};
        case Symptom::outside_input:
        case Symptom::reordered_input:
            return words_for_outside_values(finding);
        case Symptom::arguments:
            return Wording{"same tensors, different arguments",
                           "Find where the numbers that this call is given come from."};
        case Symptom::other_layout:
            return Wording{
                fmt::format("it is given {} in run A and {} in run B", seen.a, seen.b),
                "The runs batch, shard, fuse or type their tensors in different ways, so their "
                "bits cannot be equal."};
        case Symptom::hyper_parameters:
            return Wording{
                "same tensors, different hyper-parameters",
                "Compare the learning rate, its schedule and the optimizer's other settings."};
        case Symptom::collective_setup:
            return Wording{"its result differs in another set-up",
                           "The runs differ in what may decide the order in which NCCL adds (" +
                               settings + "). Make the set-ups equal, and compare again."};
        case Symptom::collective_result:
            return Wording{
                "its result differs, though no recorded rank gave it different values",
                "If ranks on other nodes were not recorded, compare them too. Otherwise the "
                "backend adds in another order: fix its algorithm, as NCCL_ALGO does."};
        case Symptom::extra_op:
            return Wording{"only run " + side + " executes this op",
                           "The runs take different paths here. Compare their code and options."};
        case Symptom::extra_steps:
            return Wording{
                "only run " + side + " goes on to this step",
                "Find what ends the loop: a time limit, early stopping, or a file that the "
                "first run left."};
        case Symptom::layer_values:
            return of_layer(" differs, though no recorded op changed it");
        case Symptom::unrecorded_ops:
            return Wording{
                "the values differ, and the ops that made them were not recorded in this step",
                "Record the steps around it with --detail."};
        case Symptom::extra_layer:
            return of_layer(" is in one run only");
        default:
            return std::nullopt;
    }
}

}  // namespace twinrun
