#include "core/probe/read/reading.h"

#include <cmath>

#include "core/base/checksum.h"
#include "core/trace/forms.h"

namespace twinrun::probe {

void Reading::fill_in(const kernels::Fingerprint& fingerprint, kernels::ElementType type) {
    operand.hash = static_cast<Hash>(fold(form, fingerprint.hash));
    const std::uint64_t infinity = kernels::infinity_bits(type);
    finiteness = Finiteness::finite;
    if (infinity != 0 && fingerprint.largest_magnitude >= infinity) {
        finiteness =
            fingerprint.largest_magnitude == infinity ? Finiteness::infinity : Finiteness::nan;
    }
    if (summary) {
        *summary = {std::sqrt(fingerprint.sum_of_squares), fingerprint.nan_count,
                    fingerprint.infinity_count, fingerprint.sketch};
    }
}

std::uint64_t form_of(c10::ScalarType type, c10::IntArrayRef sizes) {
    return twinrun::form_of(static_cast<std::uint64_t>(type), {sizes.data(), sizes.size()});
}

}  // namespace twinrun::probe
