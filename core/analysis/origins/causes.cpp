#include "core/analysis/origins/causes.h"

#include <algorithm>

#include "core/analysis/origins/op_traits.h"
#include "core/base/text.h"
#include "core/plan/switchable_ops.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

constexpr const char* same_inputs = "same inputs, different result";

Origin origin_at(const OpRecord& op, Cause cause, std::string evidence, std::string advice) {
    return {.phase = op.phase,
            .op = op.name.text(),
            .module = op.site.module.text(),
            .source = op.site.source.text(),
            .cause = cause,
            .evidence = std::move(evidence),
            .advice = std::move(advice),
            .caller = op.site.caller.text(),
            .rank = op.rank};
}

/// What could have given the op another kernel in each run.
std::vector<std::string> kernel_pickers(const OpPair& ops,
                                        std::span<const SettingDifference> settings) {
    std::vector<std::string> pickers;
    if (!std::ranges::equal(ops.a->inputs, ops.b->inputs, {}, &Operand::layout, &Operand::layout)) {
        pickers.emplace_back("the strides of its inputs");
    }
    for (const SettingDifference& setting : settings) {
        if (setting.picks_kernels && setting.a != setting.b) {
            pickers.push_back(setting.name);
        }
    }
    return pickers;
}

bool races_on_purpose(const KernelChoice& kernel) {
    return kernel.mode == KernelMode::atomic || kernel.mode == KernelMode::shuffled;
}

std::string kernel_name(const KernelChoice& kernel) {
    return kernel.delegation == Delegation::pytorch_deterministic ? "stock deterministic"
                                                                  : name_of(kernel.mode);
}

std::string switch_of(const OpRecord& op) {
    const std::string own = switch_name(op.name.text());
    return own.empty() ? op.switchable_part.text() : own;
}

std::string how_to_fix_the_order(const OpRecord& op) {
    const std::string name = switch_of(op);
    if (name == cudnn_attention_backward) {
        return "cuDNN's attention has no deterministic backward. Have another backend picked "
               "(--kernels " +
               name +
               "=deterministic). In PyTorch, call torch.use_deterministic_algorithms(True) "
               "before the forward.";
    }
    if (op.kernel.delegation == Delegation::pytorch_has_none) {
        return "Neither twinrun nor PyTorch has a deterministic kernel for it; use another op, or "
               "run "
               "this one on the CPU.";
    }
    if (name.empty()) {
        return "Try torch.use_deterministic_algorithms(True).";
    }
    return "Switch it to the deterministic kernel and run again (--kernels " + name +
           "=deterministic)." +
           (name.starts_with("aten::convolution")
                ? " In PyTorch, set torch.backends.cudnn.deterministic = True."
                : "");
}

Origin order_origin(const OpPair& ops) {
    const OpRecord& op = *ops.a;
    const std::string why =
        op.kernel == ops.b->kernel
            ? "This op adds its terms in an order that changes from run to run, and each order "
              "rounds differently. "
            : "Run A used the " + kernel_name(op.kernel) + " kernel and run B the " +
                  kernel_name(ops.b->kernel) + " one, which add in different orders. ";
    return origin_at(op, Cause::accumulation_order, same_inputs, why + how_to_fix_the_order(op));
}

Origin write_race_origin(const OpRecord& op) {
    Origin origin = origin_at(
        op, Cause::write_race,
        "same inputs, and several values are aimed at " +
            (op.contested_cells == 1 ? "one cell"
                                     : "each of " + counted(op.contested_cells, "cell")),
        "This is not rounding: whichever value is written last stays. Make the indices unique, or "
        "fix the order. " +
            how_to_fix_the_order(op));
    origin.contested_cells = op.contested_cells;
    return origin;
}

/// Values from outside differ, and so does a generator that the step drew from outside PyTorch.
std::optional<Origin> host_generator_origin(const OpRecord& op, const std::string& evidence,
                                            const Step& a, const Step& b) {
    const bool is_numpy = a.numpy_generator != b.numpy_generator;
    if (!is_numpy && a.python_generator == b.python_generator) {
        return std::nullopt;
    }
    return origin_at(op, Cause::random_state,
                     evidence + ", and " + (is_numpy ? "NumPy's" : "Python's") +
                         " global generator was drawn from in different states",
                     std::string("Call ") + (is_numpy ? "numpy.random.seed" : "random.seed") +
                         " before this line; torch.manual_seed does not reach that generator.");
}

/// cuDNN then times its algorithms at the first call of each shape, and keeps the fastest.
bool is_benchmarked(const OpRecord& op, std::span<const SettingDifference> settings) {
    const auto is_on = [&](const char* name) {
        const auto setting = std::ranges::find(settings, name, &SettingDifference::name);
        return setting != settings.end() && setting->a == "on";
    };
    return op.kernel == KernelChoice() && switch_of(op).starts_with("aten::convolution") &&
           is_on("cudnn.enabled") && is_on("cudnn.benchmark");
}

Origin benchmark_origin(const OpRecord& op) {
    return origin_at(
        op, Cause::environment, std::string(same_inputs) + " under cudnn.benchmark",
        "Each run times cuDNN's algorithms and keeps the fastest, so two runs can pick "
        "two. Set torch.backends.cudnn.benchmark = False. Some of those algorithms "
        "also race, so set torch.backends.cudnn.deterministic = True as well.");
}

bool has_unread_input(const OpRecord& op) {
    return std::ranges::count(op.inputs, Hash::unread, &Operand::hash) > 0;
}

}  // namespace

Origin kernel_origin(const OpPair& ops, std::span<const SettingDifference> settings) {
    const OpRecord& op = *ops.a;
    if (has_unread_input(op)) {
        return origin_at(op, Cause::unknown, "a different result from inputs that were not read",
                         "Compare this op's inputs yourself; twinrun cannot read their kind.");
    }
    // twinrun's own kernels are picked by their mode and by nothing else.
    const bool stock =
        op.kernel.mode == KernelMode::stock && ops.b->kernel.mode == KernelMode::stock;
    if (const auto pickers = kernel_pickers(ops, settings); stock && !pickers.empty()) {
        return origin_at(op, Cause::environment, std::string(same_inputs) + " in another set-up",
                         "The runs differ in what picks this op's kernel (" + join(pickers, ", ") +
                             "). Neither result is more correct. Make the set-ups equal, and "
                             "compare again.");
    }
    Origin origin = origin_at(op, Cause::unknown, same_inputs,
                              "Nothing recorded explains this. --explain runs the op alone, many "
                              "times, on the same inputs.");
    if (op.name.text() == pseudo_ops::compiled) {
        origin = origin_at(op, Cause::unknown, std::string(same_inputs) + " from compiled code",
                           "Run again with TORCHDYNAMO_DISABLE=1 to see the ops in it.");
    } else if (is_triton_kernel(op.name.text())) {
        origin =
            origin_at(op, Cause::unknown, std::string(same_inputs) + " from a Triton kernel",
                      "Look in it for tl.atomic_add, for programs that store to one place, and "
                      "for triton.autotune, which may pick another configuration in each run.");
    } else if (is_benchmarked(op, settings) && op.kernel == ops.b->kernel) {
        origin = benchmark_origin(op);
    } else if (op.kernel != ops.b->kernel || !is_deterministic(op.kernel) ||
               !op.switchable_part.empty()) {
        if (op.contested_cells > 0) {
            origin = write_race_origin(op);
        } else if (op_sums(op.name.text()) || races_on_purpose(op.kernel) ||
                   races_on_purpose(ops.b->kernel)) {
            origin = order_origin(ops);
        }
    }
    origin.kernel_switch = switch_of(op).empty() ? switch_of(*ops.b) : switch_of(op);
    return origin;
}

Origin random_origin(const OpRecord& op) {
    return origin_at(op, Cause::random_state, "the random generator was in different states",
                     "Give both runs the same seed before this line, and check that neither draws "
                     "more numbers before it.");
}

Origin extra_draw_origin(const OpRecord& op, char run) {
    return origin_at(op, Cause::random_state,
                     std::string("only run ") + run + " draws random numbers here",
                     "Every later draw from that generator is shifted. Give this call a generator "
                     "of its own, or put it inside torch.random.fork_rng().");
}

Origin outside_input_origin(const OpPair& ops, const Operand& input, bool belongs_to_model,
                            const Step& a, const Step& b) {
    const OpRecord& op = *ops.a;
    if (op.name.text() == pseudo_ops::unwritten) {
        return origin_at(op, Cause::uninitialized_memory,
                         "memory allocated here is read before any op has filled it",
                         "Fill it first, or allocate it with torch.zeros. If a kernel of your own "
                         "fills it, that kernel's results differ.");
    }
    if (belongs_to_model) {
        return origin_at(op, Cause::state, "one of the model's tensors changed outside any op",
                         "Look for writes through NumPy or raw pointers before this line.");
    }
    // Unless the op makes a batch, its unordered hash covers only the inputs that are new.
    const bool is_covered = input.buffer_is_new || is_arrival(op.name.text()) ||
                            std::ranges::none_of(op.inputs, &Operand::buffer_is_new);
    const bool is_reordered =
        is_covered && op.unordered != Hash::absent && op.unordered == ops.b->unordered;
    const std::string what =
        op.name.text() == pseudo_ops::batch ? "the batch" : "an input that came from outside";
    const std::string evidence =
        what + (is_reordered ? " holds the same values in another order" : " differs");
    if (auto origin = host_generator_origin(op, evidence, a, b)) {
        origin->advice +=
            is_reordered ? " If the order is that of a set or a folder listing, sort it." : "";
        return *origin;
    }
    if (is_reordered) {
        return origin_at(op, Cause::data, evidence,
                         "Sort whatever comes from a set, a dict of one or a folder listing, and "
                         "seed every shuffle.");
    }
    return origin_at(
        op, Cause::data, evidence,
        op.name.text() == pseudo_ops::batch
            ? "Check the sampler, the order of the files, and that the dataset seeds every "
              "generator that it makes: numpy.random.default_rng() with no seed never repeats."
            : "Check that both runs load the same data in the same order.");
}

Origin argument_origin(const OpRecord& op, const Step& a, const Step& b) {
    if (op.phase == Phase::optimizer) {
        return origin_at(op, Cause::state, "same tensors, different hyper-parameters",
                         "Compare the learning rate, its schedule and the optimizer's other "
                         "settings.");
    }
    const std::string evidence = "same tensors, different arguments";
    return host_generator_origin(op, evidence, a, b)
        .value_or(origin_at(op, Cause::data, evidence,
                            "Find where the numbers that this call is given come from."));
}

Origin collective_origin(const OpRecord& op, std::span<const SettingDifference> settings) {
    std::vector<std::string> differing;
    for (const SettingDifference& setting : settings) {
        if (lower_case(setting.name).starts_with("nccl") && setting.a != setting.b) {
            differing.push_back(setting.name);
        }
    }
    if (!differing.empty()) {
        return origin_at(op, Cause::environment, "its result differs in another set-up",
                         "The runs differ in what may decide the order in which NCCL adds (" +
                             join(differing, ", ") +
                             "). Make the set-ups equal, and compare again.");
    }
    return origin_at(op, Cause::unknown,
                     "its result differs, though no recorded rank gave it different values",
                     "If ranks on other nodes were not recorded, compare them too. Otherwise the "
                     "backend adds in another order: fix its algorithm, as NCCL_ALGO does.");
}

Origin extra_op_origin(const OpRecord& op, char run) {
    return origin_at(op, Cause::control_flow, std::string("only run ") + run + " executes this op",
                     "The runs take different paths here. Compare their code and options.");
}

Origin extra_steps_origin(StepIndex step, char run) {
    return {.step = step,
            .phase = Phase::forward,
            .cause = Cause::control_flow,
            .evidence = std::string("only run ") + run + " goes on to this step",
            .advice =
                "Find what ends the loop: a time limit, early stopping, or a file that the first "
                "run left."};
}

Origin unexplained_layer_origin(const LayerKey& key, Phase phase, bool in_both_runs) {
    std::string role = name_of(key.role);
    std::ranges::replace(role, '_', ' ');
    LayerNameParts name = *key.name;
    const Rank rank = std::exchange(name.rank, no_rank);
    return {.phase = phase,
            .module = name.text(),
            .cause = is_state(key.role) ? Cause::state : Cause::unknown,
            .evidence = "this " + role +
                        (in_both_runs ? " differs, and no op made it so" : " is in one run only"),
            .advice = is_state(key.role)
                          ? "Check that both runs build or restore the same weights, buffers "
                            "and optimizer state."
                          : "Look for code that bypasses PyTorch's dispatcher.",
            .rank = rank};
}

}  // namespace twinrun
