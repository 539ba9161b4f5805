// The words for inputs: unseeded generators, clocks, ids, and the orders of sets, files and tasks.

#include "core/report/wording/lead_phrases.h"

namespace twinrun {
namespace {

std::string first_draw(const Evidence& lead) {
    return lead.other_lines.empty() || lead.other_lines.front().empty()
               ? ""
               : ", and is first drawn from at " + lead.other_lines.front();
}

const Seed* find_seed(const Finding& finding, const auto& is_wanted) {
    const auto found = std::ranges::find_if(finding.seeds, is_wanted);
    return found == finding.seeds.end() ? nullptr : &*found;
}

std::string how_to_pass(const Seed& seed, const Finding& finding) {
    if (seed.module != "torch") {
        return "Draw from that one, or ";
    }
    // Before PyTorch 2.10, functions such as `randn_like` take no generator.
    const bool is_plain_draw = finding.module.empty() || finding.op.starts_with("aten::rand") ||
                               finding.op == "aten::normal_";
    return is_plain_draw ? "Pass it with generator=, as in torch.randn(x.shape, generator=g), or "
                         : "A layer takes no generator=, so ";
}

/// Most programs seed something. This says why that does not reach the draw.
Wording words_for_global_generator(const Evidence& lead, const Finding& finding) {
    const std::string generator = generator_of(lead.subject);
    const std::string call = seeded_call("", lead.subject);
    const auto is_its = [&](const Seed& seed) { return seed.module == lead.subject; };
    if (const Seed* const seed = find_seed(
            finding, [&](const Seed& each) { return is_its(each) && !each.launched_at.empty(); })) {
        return {fmt::format("{} has no seed in the process that is spawned at {}", generator,
                            seed->launched_at),
                fmt::format("A spawned process does not inherit the seed from {}. Call {}, or give "
                            "each rank a seed of its own, in the function that each process runs.",
                            seed->line, call)};
    }
    const std::string clause = generator + " is never seeded before it is drawn from" + at(lead);
    if (const Seed* const seed =
            find_seed(finding, [&](const Seed& each) { return is_its(each) && each.is_global; })) {
        return {clause, fmt::format("The seed at {} is not in force at this draw: it comes later, "
                                    "is undone, or is set in another process. "
                                    "Call {} before it, in the process that draws.",
                                    seed->line, call)};
    }
    std::string advice = "Add " + call + " at the top of the program.";
    if (const Seed* const seed = find_seed(finding, is_its)) {
        advice = fmt::format(
            "The generator that is seeded at {} is never passed to this draw. {}add {} at the top "
            "of the program.",
            seed->line, how_to_pass(*seed, finding), call);
    }
    if (const Seed* const seed =
            find_seed(finding, [&](const Seed& each) { return !is_its(each) && each.is_global; })) {
        advice +=
            fmt::format(" The seed at {} reaches only {}.", seed->line, generator_of(seed->module));
    }
    return {clause, advice};
}

std::string how_to_seed(const Evidence& lead, const Finding& finding) {
    if (!lead.seed_by.empty()) {
        return fmt::format(
            "That generator is the library's own, and no global seed reaches it. It takes its seed "
            "through {}, which has to come before its first draw.",
            lead.seed_by);
    }
    if (!lead.source.empty()) {
        return fmt::format(
            "That generator is the library's own, and no global seed reaches it. Look at {} for "
            "how it takes a seed.",
            short_place(lead.source));
    }
    const Seed* const seed = find_seed(finding, &Seed::is_global);
    return fmt::format(
        "Write {} at {}.{}{}", seeded_call(lead.call, lead.subject), lead.line,
        seed != nullptr && lead.subject.empty()
            ? " It is a generator of its own, which the seed at " + seed->line + " does not reach."
            : "",
        finding.op == pseudo_ops::batch && lead.subject.empty()
            ? " If that line runs for each sample, give it int(torch.randint(2**31, ())) instead, "
              "which varies and follows the loader's seed."
            : "");
}

}  // namespace

std::optional<Wording> words_for_input(const Evidence& lead, const Finding& finding) {
    using enum Symptom;
    const std::string call = fmt::format("`{}`{}", lead.call, at(lead));
    const std::string line = short_place(lead.source.empty() ? lead.line : lead.source);
    const std::string hashes = "Python hashes strings differently in each launch. ";
    const std::string too_late = " PYTHONHASHSEED has no effect once Python has started.";
    switch (lead.symptom) {
        case never_seeded:
            return words_for_global_generator(lead, finding);
        case no_seed:
            return Wording{
                fmt::format("`{}()`{} has no seed{}", lead.call, at(lead), first_draw(lead)),
                how_to_seed(lead, finding), true};
        case listing_order:
            return Wording{
                call + " lists the same names in another order",
                "That order is the file system's. Write sorted(…) around the listing at " + line +
                    ".",
                true};
        case set_order:
            return Wording{
                "the set" + at(lead) + " has another order in each run",
                lead.call == "set of objects"
                    ? "A set of objects is ordered by their addresses. Keep them in a list, or in "
                      "dict.fromkeys(…), which drops repeats and keeps the order."
                    : hashes + "Write sorted(…) around the set." + too_late,
                true};
        case string_hash:
            return Wording{call + " gives another number in each run",
                           hashes + "Use zlib.crc32(text.encode()) instead." + too_late, true};
        case hash_seed:
            return Wording{(lead.line.empty() ? "it" : call) + " depends on Python's hash seed",
                           hashes +
                               "Sort each set before its order is used, or start Python with "
                               "PYTHONHASHSEED=0." +
                               too_late};
        case other_file:
            return Wording{"the file that is loaded" + at(lead) + " differs between the runs",
                           "Give both runs the same file; `twinrun compare` shows how two differ."};
        case clock_value:
            return Wording{call + " reads the clock",
                           "No seed reaches a clock. Use a constant or the step's number there.",
                           true};
        case entropy_value:
            return Wording{call + " takes entropy from the system",
                           "No seed reaches that. Draw the value from a seeded generator, such as "
                           "random.Random(0).",
                           true};
        case temporary_name:
            return Wording{call + " makes up another name in each run",
                           "Keep that name out of all that is computed, sorted or hashed.", true};
        case process_id:
            return Wording{call + " gives another process id in each run",
                           "Use a constant there, or the rank or the worker's id.", true};
        case object_address:
            return Wording{call + " gives another address in each run",
                           "Use a name or a running number there.", true};
        case assigned_value:
            return Wording{"the variable " + call + " differs, and no recorded input explains that",
                           "Look at what this line calls or reads: a compiled library with a "
                           "generator or threads of its own, a device, or the network."};
        case task_order:
            return Wording{
                "the threads that " + call + " starts end in another order in each run",
                "What they share, such as a list or a generator, then has another order too. Let "
                "each task only return its result, and collect those in the order of the inputs.",
                true};
        case result_order:
            return Wording{
                call +
                    " hands over results in the order in which its threads or "
                    "processes end",
                "Use the pool's map or imap, which keep the order of the inputs, or sort "
                "the results.",
                true};
        default:
            return std::nullopt;
    }
}

}  // namespace twinrun
