// The words for what is seen in events: seeds, loaders, modes and compiled kernels.

#include "core/report/wording/lead_phrases.h"

namespace twinrun {
namespace {

std::string generated_kernel_of(const Evidence& lead) {
    return "the generated kernel " + lead.call +
           (lead.other_lines.empty() ? "" : " (from " + first_few(lead.other_lines, 4) + ")");
}

}  // namespace

std::optional<Wording> words_for_event(const Evidence& lead, const Finding& finding) {
    using enum Symptom;
    const std::string run = name_of(lead.only_in.value_or(Side::b));
    const std::string kernel = generated_kernel_of(lead);
    const std::string flag =
        "Call torch.use_deterministic_algorithms(True) before the model is compiled";
    switch (lead.symptom) {
        case other_seed:
            return Wording{
                fmt::format("`{}`{} got {} in run A and {} in run B", lead.call, at(lead),
                            lead.values.empty() ? "" : lead.values.front().a,
                            lead.values.empty() ? "" : lead.values.front().b),
                fmt::format("Give it a constant, as in {}. The time, a process number and "
                            "hash() of a string change with each launch.",
                            seeded_call(lead.call, lead.subject)),
                true};
        case seeded_in_one:
            return Wording{fmt::format("only run {} calls `{}`{} ({})", run, lead.call, at(lead),
                                       both_values(lead)),
                           "Seed both runs alike, and after any call that seeds for itself."};
        case extra_draw:
            return Wording{
                fmt::format(
                    "only run {} draws {}{}", run,
                    lead.subject.empty() ? "random numbers" : "from " + generator_of(lead.subject),
                    lead.line.empty() ? " here" : at(lead)),
                "Every later draw is shifted. Give that line a generator of its own, such as "
                "random.Random(0), numpy.random.default_rng(0) or "
                "torch.Generator().manual_seed(0), or put it inside torch.random.fork_rng().",
                true};
        case drawn_apart:
            return Wording{
                generator_of(lead.subject) + " is in different states" + at(lead) +
                    ", and no seed was seen to differ",
                "Check that it is made with a seed, and that both runs draw as many numbers "
                "from it before this line. Threads that share it draw in any order."};
        case dropout_in_eval:
            return Wording{
                "dropout is on, though its module is in eval mode",
                "Pass training=self.training to this call, or use nn.Dropout. For attention, "
                "pass dropout_p=p if self.training else 0.0.",
                true};
        case left_in_training:
            return Wording{"dropout is on in a pass that does not train",
                           "Call model.eval() before this pass."};
        case recomputation:
            return Wording{"`checkpoint`" + at(lead) + " recomputes with new random numbers",
                           "The gradients are then those of another forward. Write "
                           "preserve_rng_state=True there, or leave that argument out.",
                           true};
        case compiler_stream:
            return Wording{
                "run " + run + " is compiled, and compiled code draws its own random numbers",
                "Both are valid. For the same numbers in both, set "
                "torch._inductor.config.fallback_random = True."};
        case listing_contents:
            return Wording{fmt::format("`{}`{} lists other names", lead.call, at(lead)),
                           "Give both runs the same files."};
        case not_loaded:
            return Wording{
                "nothing was loaded into " + first_few(lead.missing_keys, 3),
                "Those keep their random initial values. Load a checkpoint that has them, or "
                "train them first. A seed would only hide this."};
        case arrival_order:
            return Wording{
                "the DataLoader" + at(lead) + " hands batches over in the order they are ready",
                "Write in_order=True there, or leave that argument out.", true};
        case loader_settings:
            return Wording{
                fmt::format("the DataLoader{} differs ({})", at(lead), both_values(lead)),
                "Each worker has its own seed, and its own copy of the data set for each "
                "epoch. Keep these settings equal, or make each sample depend on its index "
                "alone: copy it before changing it in place, and seed its draws by that index."};
        case other_samples:
            return Wording{"the loader picks other " + both_values(lead),
                           "Seed its sampler, as in DataLoader(…, "
                           "generator=torch.Generator().manual_seed(0))."};
        case sample_values:
            return Wording{
                (lead.subject.empty() ? "a sample" : "sample " + lead.subject) +
                    " is the first to differ",
                "Look in the data set and its transforms for the time, a set, a file that "
                "changes, or a library with a generator of its own."};
        case other_mode:
            return Wording{
                fmt::format("run {} has this module in eval mode{}", run,
                            lead.line.empty() ? "" : ", since " + lead.line),
                "Call model.train() when the evaluation is over, or model.eval() in both runs."};
        case missed_keys:
            return Wording{fmt::format("`load_state_dict`{} missed {}", at(lead),
                                       first_few(lead.missing_keys, 3)),
                           fmt::format("Those keep the values that they were made with. {}Write "
                                       "strict=True there to get an error instead.",
                                       lead.unexpected_keys.empty()
                                           ? ""
                                           : "Rename the checkpoint's " +
                                                 first_few(lead.unexpected_keys, 3) + ". "),
                           true};
        case autocast_cache:
            return Wording{"the autocast" + at(lead) +
                               " stays open across steps, and reuses its casts of the old weights",
                           "Put only the forward and the loss inside autocast, or pass "
                           "cache_enabled=False.",
                           true};
        case autocast_settings:
            return Wording{fmt::format("the autocast{} differs ({})", at(lead), both_values(lead)),
                           "Each type rounds differently. Use the same one in both runs."};
        case compiled_in_one:
            return Wording{
                "only run " + run + " is compiled",
                "Compiled code fuses ops, and so rounds differently. Compile both runs or "
                "neither."};
        case data_parallel_settings:
            return Wording{
                fmt::format("DistributedDataParallel{} fills other buckets ({})", at(lead),
                            both_values(lead)),
                "A gradient's place in its bucket decides the order in which the ranks are "
                "added. Neither result is more correct. Give both runs the same settings."};
        case rebuilt_buckets:
            return Wording{
                "DistributedDataParallel" + at(lead) + " has other buckets in its first step",
                "It rearranges them after one backward, which changes the order in which the "
                "ranks are added. Pass find_unused_parameters=True, which keeps them as they are.",
                true};
        case atomic_kernel:
            return Wording{kernel + " adds atomically",
                           "Its threads add in any order, and each order rounds differently. " +
                               flag + ", and the compiler generates no atomic adds."};
        case other_kernel:
            return Wording{
                kernel + " was built differently in each run",
                "The compiler's settings, the machine or its tuner chose another way to add. "
                "Neither result is more correct. Give both runs the same settings and one "
                "TORCHINDUCTOR_CACHE_DIR, or set torch._inductor.config.deterministic = True "
                "where PyTorch has it."};
        case before_kernel:
            return Wording{"it begins in a library call before " + kernel,
                           finding.kernel_switch.empty()
                               ? flag + "."
                               : flag + ", or use --kernels " +
                                     short_kernels(finding.kernel_switch) + "=deterministic."};
        case generated_kernel:
            return Wording{kernel + " is the first to differ, and has no atomic add",
                           flag + ", and keep the number of threads fixed."};
        default:
            return std::nullopt;
    }
}

}  // namespace twinrun
