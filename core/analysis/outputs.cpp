#include "core/analysis/outputs.h"

namespace twinrun {

void OutputComparison::note(OutputPlace place) {
    if (!std::exchange(differs, true)) {
        first = std::move(place);
    }
}

void OutputComparison::note_gap(OutputPlace place, double distance) {
    if (!largest_gap || distance > largest_gap->distance) {
        largest_gap = {std::move(place), distance};
    }
}

Finding finding_in_output(const std::string& name, const OutputPlace& place, StepIndex step) {
    Finding finding{.step = step};
    Evidence& seen = finding.evidence;
    seen.symptom = name == printed_output ? Symptom::printed_result : Symptom::saved_result;
    seen.only_in = place.only_in;
    seen.output = name;
    seen.subject = place.where;
    seen.a = place.a;
    seen.b = place.b;
    return finding;
}

}  // namespace twinrun
