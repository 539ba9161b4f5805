// The words for the first NaN or infinity.

#include "core/base/words.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

struct Hazard {
    std::string_view op;
    Finiteness kind;
    const char* cause;
    const char* advice;
};

/// What finite inputs must have held for an op to give that result.
constexpr auto hazards = std::to_array<Hazard>(
    {{"log", Finiteness::infinity, "takes the logarithm of zero",
      "Use log_softmax or torch.xlogy, or clamp the logarithm's input to a small positive number."},
     {"log", Finiteness::nan, "takes the logarithm of a negative number",
      "Clamp its input to a small positive number."},
     {"sqrt", Finiteness::nan, "takes the root of a negative number",
      "Clamp its input to a small positive number."},
     {"rsqrt", Finiteness::nan, "takes the root of a negative number",
      "Clamp its input to a small positive number."},
     {"rsqrt", Finiteness::infinity, "divides by the root of zero",
      "Add a small number to its input."},
     {"pow", Finiteness::nan, "raises a negative number to a fraction",
      "Clamp the base, or take its absolute value."},
     {"pow", Finiteness::infinity, "overflows, or raises zero to a negative power",
      "Keep the base away from zero, and from large values."},
     {"div", Finiteness::nan, "divides zero by zero",
      "Add a small number to the divisor, or leave out the empty cases."},
     {"addcdiv", Finiteness::nan, "divides zero by zero",
      "In float16, an eps of 1e-8 is zero: keep the weights in float32."},
     {"div", Finiteness::infinity, "divides by zero, or by almost zero",
      "Add a small number to the divisor."},
     {"reciprocal", Finiteness::infinity, "divides by zero, or by almost zero",
      "Add a small number to the divisor."},
     {"acos", Finiteness::nan, "is given a number outside -1 to 1",
      "Clamp its input to just inside that range."},
     {"asin", Finiteness::nan, "is given a number outside -1 to 1",
      "Clamp its input to just inside that range."}});

/// For an op whose inputs were all finite. The clause goes on from the op's name.
Wording how_it_arises(const std::string& op, Finiteness kind, const std::string& type) {
    std::string name = op_title(op);
    name = is_one_of(name, {"log2", "log10"}) ? "log" : name;
    for (const Hazard& hazard : hazards) {
        if (hazard.op == name && hazard.kind == kind && !op.ends_with("_backward")) {
            return {hazard.cause, hazard.advice};
        }
    }
    if (kind == Finiteness::infinity) {
        return {"gives a result too large for " + type,
                "Keep its inputs smaller, as with a lower learning rate or clipped gradients, or "
                "compute it in a wider type."};
    }
    return {"makes it from finite inputs",
            "Look for an empty input, a mean over no elements or a value outside the op's domain."};
}

const char* noun_for(Finiteness kind) {
    return kind == Finiteness::nan ? "a NaN" : "an infinity";
}

Wording words_for_nan_from_infinity(const Evidence& seen) {
    if (seen.call.empty()) {
        return {"it is given an infinity from outside PyTorch", "Check the data for infinities."};
    }
    const std::string maker =
        op_title(seen.call) + (seen.line.empty() ? "" : " at " + short_place(seen.line));
    if (seen.was_written) {
        return {
            "it is given the infinity that " + maker + " writes",
            "Look for a row that is masked whole, or a mask that is multiplied by zero. Mask with "
            "torch.finfo(dtype).min in place of infinity."};
    }
    Wording earlier = how_it_arises(seen.call, Finiteness::infinity, seen.a);
    earlier.clause = fmt::format("it is given an infinity, since {} {}", maker, earlier.clause);
    return earlier;
}

Wording words_for_computed(const Evidence& seen, const Finding& finding) {
    Wording words = how_it_arises(finding.op, seen.finiteness, seen.a);
    words.clause.insert(0, "it ");
    words = seen.symptom == Symptom::nan_from_infinity ? words_for_nan_from_infinity(seen) : words;
    if (finding.phase == Phase::backward) {
        words.advice =
            "A derivative is not finite here, as that of sqrt or of a norm is at zero. Keep the "
            "input away from that point, also in the branch that torch.where does not pick.";
    }
    return words;
}

}  // namespace

std::optional<Wording> words_for_nonfinite(const Evidence& seen, const Finding& finding) {
    switch (seen.symptom) {
        case Symptom::made_nonfinite:
        case Symptom::nan_from_infinity:
            return words_for_computed(seen, finding);
        case Symptom::wrote_nonfinite:
            return Wording{
                "it writes that value, and the loss or the weights then use it",
                "Write a large finite number there, or leave those elements out of the loss."};
        case Symptom::given_nonfinite:
            return Wording{
                "its input has that value already, and no recorded op made it",
                "Check the data and the weights that are loaded, and memory from torch.empty."};
        case Symptom::nonfinite_layer:
            return Wording{
                "no recorded op accounts for it",
                fmt::format("To find the op and the line, record again with --detail {0}:{0}.",
                            finding.step)};
        default:
            return std::nullopt;
    }
}

std::string nonfinite_headline(const Finding& finding) {
    const Evidence& seen = finding.evidence;
    const char* const reached = seen.role == Role::parameter ? "the weights" : "an output";
    return fmt::format("{} arises at step {}, {}, and reaches {}: {}.",
                       seen.only_in
                           ? "In run " + name_of(*seen.only_in) + ", " + noun_for(seen.finiteness)
                           : as_capital(noun_for(seen.finiteness)),
                       finding.step, place_of(finding),
                       seen.role == Role::loss ? "the loss" : reached, diagnose(finding).clause);
}

}  // namespace twinrun
