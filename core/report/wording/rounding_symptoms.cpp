// The words for what differs where two versions are further apart than rounding explains.

#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

std::string what_is_computed(const Finding& finding) {
    if (finding.twin_op.empty() || op_title(finding.twin_op) == op_title(finding.op)) {
        return "this is the first result that rounding does not explain";
    }
    return fmt::format("run A has {} where run B has {}", op_title(finding.twin_op),
                       op_title(finding.op));
}

/// As in "model.py:39, 40, 43, util.py:7".
std::string list_of_lines(const Lines& lines) {
    Lines parts;
    std::string last_file;
    for (const std::string& line : lines) {
        const std::string file = line.substr(0, line.rfind(':') + 1);
        parts.push_back(file == last_file ? line.substr(file.size()) : short_place(line));
        last_file = file;
    }
    return first_few(parts, 8);
}

std::string what_to_compare(const Evidence& seen, const Finding& finding, const std::string& line) {
    if (!seen.other_lines.empty() && !finding.twin_source.empty()) {
        return fmt::format(
            "The two are written differently here, so the error may be in any of these lines of "
            "run B: {}. Compare them with run A's code at {}.",
            list_of_lines(seen.other_lines), short_place(finding.twin_source));
    }
    return finding.twin_source.empty() || finding.twin_source == finding.source
               ? fmt::format("Compare {} in run {} with what the other run does there.", line,
                             name_of(seen.excess.run))
               : fmt::format("Make run B's {} compute what run A's {} does.",
                             short_place(finding.source), short_place(finding.twin_source));
}

}  // namespace

std::optional<Wording> words_for_rounding(const Evidence& seen, const Finding& finding) {
    const std::string line =
        finding.change_at.empty() ? "this place" : short_place(finding.change_at);
    const std::string compare = what_to_compare(seen, finding, line);
    const std::string values =
        join(collect(finding.values, [](const auto& value) { return describe(value); }), "; ");
    const bool is_only_the_caller =
        !finding.caller.empty() && finding.change_at == finding.caller && seen.writers.empty();
    const std::string relation = describe_relation(seen);
    const std::string attributes = values.empty() ? "" : "; they differ in " + values;
    const std::string times = fmt::format("{:.4g} times", seen.excess.factor.value_or(1));
    switch (seen.symptom) {
        case Symptom::result:
            if (!seen.writers.empty() && values.empty()) {
                return Wording{fmt::format("this op reads {}, which {} has changed{}",
                                           seen.writers.front().subject, line, relation),
                               "Check what " + line + " writes into that weight."};
            }
            return Wording{what_is_computed(finding) + relation + attributes, compare};
        case Symptom::other_arguments:
            return Wording{"an argument differs, " + values + relation,
                           is_only_the_caller
                               ? "Give both the same value. It is set before " + line +
                                     " calls the library, as in the model's configuration."
                               : "Give both the same value, at " + line + "."};
        case Symptom::other_ops:
            return Wording{"one run computes " + values + relation, compare};
        case Symptom::other_context:
            return Wording{
                "this op reads earlier positions, and the runs have other " + values,
                "If those tokens are padding or another document, keep this op from reading them. "
                "If they belong to the text, give the other run them too, or its cache or state."};
        case Symptom::took_padding:
            return Wording{"run B takes a position that is padding",
                           "Take each sequence's own last token, or pad on the other side."};
        case Symptom::lost_precision:
            return Wording{"this op turns the rounding of its input into a large error",
                           "Keep that op and its input in float32, at " + line + "."};
        case Symptom::other_choices:
            return Wording{
                "the runs go on with different sequences, though their layers agree on all that "
                "they share",
                "Check how each picks its tokens and, in a beam search, whether all of its cache "
                "is reordered."};
        case Symptom::lost_context:
            return Wording{"one run gives its model a new token without those before it",
                           "Pass the cache on to the next call, or else the whole sequence."};
        case Symptom::other_mask:
            return Wording{"the masks differ in the number of " + values,
                           "Let each token attend to the same tokens in both. Look at padding, "
                           "packing, a window, and the mask's offset behind a cache."};
        case Symptom::other_indices:
            return Wording{"the op is given other " + values + relation,
                           "Give both the same numbers. Follow the trail to where each run makes "
                           "them. Padding and a cache usually need explicit positions."};
        case Symptom::other_tokens:
            return Wording{"the models are given other " + values,
                           "Give both the same tokens. Check the tokenizer, its special tokens and "
                           "the chat template."};
        case Symptom::missing_op:
            return Wording{
                "run B computes nothing like this op's result" + relation + attributes,
                "Look for what run B does in place of " +
                    (finding.twin_source.empty() ? line : short_place(finding.twin_source)) + "."};
        case Symptom::not_finite:
            return Wording{
                "a value is not finite in one run",
                compare +
                    " In float16, look for an overflow, or a loss scale that starts too high."};
        case Symptom::missing_gradient:
            return Wording{"only one run computes that gradient",
                           "Look for a detach(), a no_grad() or requires_grad=False, or for a "
                           "weight that the optimizer was not given."};
        case Symptom::scaled:
            return Wording{"run B's tensor is " + times + " run A's",
                           compare + " Look for a factor or a reduction that differs."};
        case Symptom::scaled_loss:
            return Wording{
                "run B's gradients are " + times + " run A's, and so is the sum of its losses",
                "In the run that has micro-batches, divide each loss by their number. Also see "
                "whether the ranks' gradients are added or averaged (" +
                    line + ")."};
        case Symptom::other_weights:
            if (!seen.writers.empty()) {
                return Wording{"a weight differs, " + values + relation,
                               "Give both programs the same weights. The trail shows where each "
                               "run last wrote this one."};
            }
            return Wording{
                "the weight " + seen.excess.weight + " differs from the start",
                "Give both programs the same weights. One seed is enough only if both make the "
                "same layers in the same order; otherwise load one state dict into both."};
        case Symptom::other_inputs:
            return Wording{"this op is given other data",
                           "Give both programs the same samples in the same order."};
        case Symptom::random_draws:
            if (finding.phase == Phase::backward) {
                return Wording{"the backward runs this op again, and it draws other random numbers",
                               "Have the checkpointing restore the generator's state, as "
                               "preserve_rng_state=True does."};
            }
            return Wording{
                "this op draws random numbers" + attributes,
                "Seed both programs alike. Compiling, other batch shapes and other devices draw "
                "other numbers from one seed, so turn dropout off for this comparison."};
        case Symptom::settings:
            return Wording{"the optimizers differ: " + values,
                           "Make that setting equal, at " + line + ".", true};
        default:
            return std::nullopt;
    }
}

}  // namespace twinrun
