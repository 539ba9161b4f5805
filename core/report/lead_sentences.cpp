#include <fmt/format.h>

#include <map>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

std::string generator_of(const Lead& lead) {
    if (lead.subject == "torch") {
        return "PyTorch's generator";
    }
    if (lead.subject.empty()) {
        return "a generator of the program's own";
    }
    return lead.subject == "random" ? "Python's global generator" : "NumPy's global generator";
}

std::string first_few(const std::vector<std::string>& names, std::size_t most) {
    if (names.size() <= most) {
        return join(names, ", ");
    }
    return fmt::format(
        "{} and {} more",
        join({names.begin(), names.begin() + static_cast<std::ptrdiff_t>(most)}, ", "),
        names.size() - most);
}

std::string both_values(const Lead& lead) {
    return first_few(collect(lead.values, [](const auto& value) { return describe(value); }), 3);
}

/// As in " at train.py:4".
std::string at(const Lead& lead) {
    if (lead.line.empty()) {
        return "";
    }
    return " at " + (lead.source.empty() ? "" : lead.source + ", called from ") + lead.line;
}

std::string first_draw(const Lead& lead) {
    return lead.other_lines.empty() || lead.other_lines.front().empty()
               ? ""
               : ", and is first drawn from at " + lead.other_lines.front();
}

std::string how_to_seed(const Lead& lead, const Origin& origin) {
    if (!lead.source.empty()) {
        return fmt::format(
            "That generator is the library's own, and no global seed reaches it. Pass seed=0 to "
            "the call at {}, or call .seed(0) on the object that it uses.",
            lead.line);
    }
    return fmt::format(
        "Write {} at {}.{}", seeded_call(lead.call, lead.subject), lead.line,
        origin.op == pseudo_ops::batch && lead.subject.empty()
            ? " If that line runs for each sample, give it int(torch.randint(2**31, ())) instead, "
              "which varies and follows the loader's seed."
            : "");
}

std::string how_to_restore(const Lead& lead) {
    static const std::map<std::string, std::pair<const char*, const char*>> calls{
        {"torch",
         {"torch.get_rng_state() and torch.cuda.get_rng_state_all()",
          "torch.set_rng_state and torch.cuda.set_rng_state_all"}},
        {"numpy.random", {"numpy.random.get_state()", "numpy.random.set_state"}},
        {"random", {"random.getstate()", "random.setstate"}}};
    const auto known = calls.find(lead.subject);
    return known == calls.end()
               ? "Save that generator's state in the checkpoint, and restore it."
               : fmt::format(
                     "Save {} in the checkpoint, and restore them with {}, after whatever else "
                     "draws while the program starts.",
                     known->second.first, known->second.second);
}

Diagnosis diagnose_generator(const Lead& lead, const Origin& origin) {
    const std::string run = name_of(lead.run.value_or(Side::b));
    switch (lead.reason) {
        case Reason::never_seeded:
            return {
                generator_of(lead) + " is never seeded before it is drawn from" + at(lead),
                fmt::format("Add {} at the top of the program.{}", seeded_call("", lead.subject),
                            lead.subject == "torch"
                                ? ""
                                : " torch.manual_seed does not reach that generator.")};
        case Reason::no_seed:
            return {fmt::format("`{}()`{} has no seed{}", lead.call, at(lead), first_draw(lead)),
                    how_to_seed(lead, origin)};
        case Reason::other_seed:
            return {fmt::format("`{}`{} got {} in run A and {} in run B", lead.call, at(lead),
                                lead.values.empty() ? "" : lead.values.front().a,
                                lead.values.empty() ? "" : lead.values.front().b),
                    fmt::format("Give it a constant, as in {}. The time, a process number and "
                                "hash() of a string change with each launch.",
                                seeded_call(lead.call, lead.subject))};
        case Reason::seeded_in_one:
            return {fmt::format("only run {} calls `{}`{} ({})", run, lead.call, at(lead),
                                both_values(lead)),
                    "Seed both runs alike, and after any call that seeds for itself."};
        case Reason::extra_draw:
            return {fmt::format("only run {} draws from {}{}", run, generator_of(lead), at(lead)),
                    "Every later draw is shifted. Give that line a generator of its own, such as "
                    "random.Random(0), numpy.random.default_rng(0) or "
                    "torch.Generator().manual_seed(0)."};
        default:
            return {generator_of(lead) + " is in different states" + at(lead) +
                        ", and no seed was seen to differ",
                    "Check that it is made with a seed, and that both runs draw as many numbers "
                    "from it before this line. Threads that share it draw in any order."};
    }
}

Diagnosis diagnose_kernel(const Lead& lead, const Origin& origin) {
    const std::string kernel =
        "the generated kernel " + lead.call +
        (lead.other_lines.empty() ? "" : " (from " + first_few(lead.other_lines, 4) + ")");
    const std::string flag =
        "Call torch.use_deterministic_algorithms(True) before the model is compiled";
    switch (lead.reason) {
        case Reason::atomic_kernel:
            return {kernel + " adds atomically",
                    "Its threads add in any order, and each order rounds differently. " + flag +
                        ", and the compiler generates no atomic adds."};
        case Reason::other_kernel:
            return {kernel + " was built differently in each run",
                    "The compiler's settings, the machine or its tuner chose another way to add. "
                    "Neither result is more correct. Give both runs the same settings and one "
                    "TORCHINDUCTOR_CACHE_DIR, or set torch._inductor.config.deterministic = True "
                    "where PyTorch has it."};
        case Reason::before_kernel:
            return {"it begins in a library call before " + kernel,
                    origin.kernel_switch.empty()
                        ? flag + "."
                        : flag + ", or use --kernels " + origin.kernel_switch + "=deterministic."};
        default:
            return {kernel + " is the first to differ, and has no atomic add",
                    flag + ", and keep the number of threads fixed."};
    }
}

/// For numbers that a resume loses, or that differ for another reason.
Diagnosis diagnose_holder(const Lead& lead, const Origin& origin, const std::string& noun) {
    const std::string what = fmt::format("the {} ({}{})", noun, lead.call, at(lead));
    if (!origin.evidence.resumed) {
        return {fmt::format("{} differs ({})", what, both_values(lead)),
                "Give both runs the same settings there."};
    }
    const std::string name = noun == "loss scaler" ? "scaler" : noun;
    return {fmt::format("{} was not restored ({})", what, both_values(lead)),
            fmt::format("Save {0}.state_dict() in the checkpoint, and restore it with "
                        "{0}.load_state_dict{1}.",
                        name, noun == "optimizer" ? ", after the scheduler is made" : "")};
}

Diagnosis diagnose_progress(const Lead& lead, const Origin& origin) {
    switch (lead.reason) {
        case Reason::schedule:
            return diagnose_holder(lead, origin, "scheduler");
        case Reason::optimizer_settings:
            return diagnose_holder(lead, origin, "optimizer");
        case Reason::loss_scale:
            return diagnose_holder(lead, origin, "loss scaler");
        case Reason::counters:
            return {"this line's variables differ (" + both_values(lead) + ")",
                    origin.evidence.resumed
                        ? "Save them in the checkpoint, and restore them when resuming."
                        : "Find where they get their values."};
        case Reason::swapped_state:
            return {fmt::format("the optimizer's state was given to the wrong parameters ({})",
                                both_values(lead)),
                    fmt::format("A checkpoint knows parameters by their order alone. Hand them to "
                                "the optimizer{} in a fixed order, as in sorted(names), and never "
                                "in a set's.",
                                at(lead))};
        case Reason::lost_generator:
            return {fmt::format("{}{} was not restored ({})", generator_of(lead),
                                lead.other_lines.empty() ? "" : " from " + lead.other_lines.front(),
                                both_values(lead)),
                    how_to_restore(lead)};
        case Reason::lost_optimizer_state:
            return {"the optimizer's state was not restored (" + both_values(lead) + ")",
                    "Save optimizer.state_dict() in the checkpoint, and restore it with "
                    "optimizer.load_state_dict."};
        case Reason::lost_position:
            return {"the loader's position was not restored (" + both_values(lead) + ")",
                    "Restore the sampler's epoch and generator, and skip the batches that were "
                    "used before the checkpoint. torchdata's StatefulDataLoader does both."};
        default:
            return {fmt::format("run {} resumed from a checkpoint that does not restore this",
                                name_of(origin.evidence.resumed.value_or(Side::b))),
                    "Save all that this line depends on, such as counters and a batch that was "
                    "fetched ahead, and restore it when resuming."};
    }
}

}  // namespace

std::string seeded_call(const std::string& call, const std::string& module) {
    if (module == "torch") {
        return call.empty() ? "torch.manual_seed(0)" : "manual_seed(0)";
    }
    return (call.empty() ? module + ".seed" : call) + "(0)";
}

std::string describe(const ValueDifference& value) {
    return fmt::format("{}: {} in A, {} in B", value.name, value.a, value.b);
}

Diagnosis diagnose(const Lead& lead, const Origin& origin) {
    using enum Reason;
    const std::string run = name_of(lead.run.value_or(Side::b));
    switch (lead.reason) {
        case never_seeded:
        case no_seed:
        case other_seed:
        case seeded_in_one:
        case extra_draw:
        case drawn_apart:
            return diagnose_generator(lead, origin);
        case dropout_in_eval:
            return {"dropout is on, though its module is in eval mode",
                    "Pass training=self.training to this call, or use nn.Dropout. For attention, "
                    "pass dropout_p=p if self.training else 0.0."};
        case left_in_training:
            return {"dropout is on in a pass that does not train",
                    "Call model.eval() before this pass."};
        case recomputation:
            return {"`checkpoint`" + at(lead) + " recomputes with new random numbers",
                    "The gradients are then those of another forward. Write "
                    "preserve_rng_state=True there, or leave that argument out."};
        case compiler_stream:
            return {"run " + run + " is compiled, and compiled code draws from a stream of its own",
                    "Both are valid. For the same numbers in both, set "
                    "torch._inductor.config.fallback_random = True."};
        case listing_order:
            return {
                fmt::format("`{}`{} lists the same names in another order", lead.call, at(lead)),
                fmt::format("That order is the file system's. Write sorted(…) around the "
                            "listing at {}.",
                            lead.source.empty() ? lead.line : lead.source)};
        case listing_contents:
            return {fmt::format("`{}`{} lists other names", lead.call, at(lead)),
                    "Give both runs the same files."};
        case set_order:
            return {"it may come from the order of the set" + at(lead),
                    "A set of strings has another order in each launch. Write sorted(…) around it. "
                    "PYTHONHASHSEED has no effect once Python has started."};
        case not_loaded:
            return {"nothing was loaded into " + first_few(lead.missing_keys, 3),
                    "Those keep their random initial values. Load a checkpoint that has them, or "
                    "train them first. A seed would only hide this."};
        case other_file:
            return {"the file that is loaded" + at(lead) + " is another in each run",
                    "Give both runs the same file; `twinrun compare` shows how two differ."};
        case arrival_order:
            return {"the DataLoader" + at(lead) + " hands batches over in the order they are ready",
                    "Write in_order=True there, or leave that argument out."};
        case loader_settings:
            return {
                fmt::format("the DataLoader{} differs ({})", at(lead), both_values(lead)),
                "Each worker has its own seed, and its own copy of the data set for each "
                "epoch. Keep these settings equal, or make each sample depend on its index "
                "alone: copy it before changing it in place, and seed its draws by that index."};
        case other_samples:
            return {"the loader picks other " + both_values(lead),
                    "Seed its sampler, as in DataLoader(…, "
                    "generator=torch.Generator().manual_seed(0))."};
        case sample_values:
            return {(lead.subject.empty() ? "a sample" : "sample " + lead.subject) +
                        " is the first to differ",
                    "Look in the data set and its transforms for the time, a set, a file that "
                    "changes, or a library with a generator of its own."};
        case other_mode:
            return {
                fmt::format("run {} has this module in eval mode{}", run,
                            lead.line.empty() ? "" : ", since " + lead.line),
                "Call model.train() when the evaluation is over, or model.eval() in both runs."};
        case missed_keys:
            return {fmt::format("`load_state_dict`{} missed {}", at(lead),
                                first_few(lead.missing_keys, 3)),
                    fmt::format("Those keep the values that they were made with. {}Write "
                                "strict=True there to have this refused.",
                                lead.unexpected_keys.empty()
                                    ? ""
                                    : "Rename the checkpoint's " +
                                          first_few(lead.unexpected_keys, 3) + ". ")};
        case autocast_cache:
            return {"the autocast" + at(lead) +
                        " outlives a step, and keeps its casts of the old weights",
                    "Put only the forward and the loss inside autocast, or pass "
                    "cache_enabled=False."};
        case autocast_settings:
            return {fmt::format("the autocast{} differs ({})", at(lead), both_values(lead)),
                    "Each type rounds differently. Use the same one in both runs."};
        case compiled_in_one:
            return {"only run " + run + " is compiled",
                    "Compiled code fuses ops, and so rounds differently. Compile both runs or "
                    "neither."};
        case data_parallel_settings:
            return {fmt::format("DistributedDataParallel{} fills other buckets ({})", at(lead),
                                both_values(lead)),
                    "A gradient's place in its bucket decides the order in which the ranks are "
                    "added. Neither result is more correct. Give both runs the same settings."};
        case rebuilt_buckets:
            return {"DistributedDataParallel" + at(lead) + " has other buckets in its first step",
                    "It rearranges them after one backward, which changes the order in which the "
                    "ranks are added. Pass find_unused_parameters=True, under which they stay."};
        case atomic_kernel:
        case other_kernel:
        case generated_kernel:
        case before_kernel:
            return diagnose_kernel(lead, origin);
        default:
            return diagnose_progress(lead, origin);
    }
}

}  // namespace twinrun
