#include "core/report/wording/tensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/report/wording/phrases.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

std::string describe_difference(const TensorDifference& difference, std::int64_t elements) {
    if (difference.differing == 0) {
        return fmt::format("Equal in every bit of {}.", counted(elements, "element"));
    }
    std::string text =
        fmt::format("{} of {} differ", difference.differing, counted(elements, "element"));
    const auto largest = [&](DifferenceKind kind) {
        return difference.largest[static_cast<std::size_t>(kind)];
    };
    if (difference.differing > difference.non_finite) {
        const double ulps = largest(DifferenceKind::ulps);
        text += fmt::format(", by at most {} and {} ULP",
                            short_number(largest(DifferenceKind::absolute)), short_count(ulps));
    }
    if (difference.non_finite > 0) {
        text += fmt::format("; {} with a NaN or an infinity", difference.non_finite);
    }
    return text + ".";
}

std::string describe_missing(const Inspection& inspection) {
    const Distance& distance = inspection.layer.distance;
    std::string text = "This tensor was not stored in full.";
    if (inspection.shown() != nullptr) {
        text = fmt::format("Only run {} stored this tensor.",
                           run_label(inspection.tensors[0] ? 0 : 1));
    }
    if (distance.measure == Measure::equal) {
        text += " Its hashes say that it is equal in every bit.";
    } else if (distance.measure == Measure::unmeasured) {
        text += " Its hashes say that the runs differ in it.";
    } else if (distance.differs()) {
        text += fmt::format(" The runs differ in it: their relative distance is {}.",
                            describe(distance));
    }
    if (inspection.stored_at) {
        text += fmt::format(" Step {} has it.", *inspection.stored_at);
    }
    // Only a checkpoint's tensors, and those that cannot be read, have no strides.
    if (std::ranges::none_of(inspection.layouts,
                             [](Layout layout) { return layout->strides.has_value(); })) {
        return text;
    }
    return text +
           fmt::format(" To see it here, record again with --detail {0}:{0}.", inspection.step);
}

}  // namespace

std::string describe(const LayerKey& key) {
    return key.name.text() + ": " + describe(key.role);
}

std::string describe(const LayerKey& key, const Results& results) {
    return results.checkpoints() != nullptr ? key.name.text() : describe(key);
}

std::string describe(const Inspection& inspection) {
    const auto& [a, b] = inspection.tensors;
    const auto& records = inspection.layer.records;
    if (inspection.is_one_number() && a && b) {
        return fmt::format("{}Run A has {} and run B {}.",
                           inspection.is_from_other_runs ? "In a second pair of runs: " : "",
                           describe_value(*a, 0), describe_value(*b, 0));
    }
    if (inspection.difference) {
        const std::int64_t contested = std::ssize(inspection.contested);
        return (inspection.is_from_other_runs ? "In a second pair of runs: " : "") +
               describe_difference(*inspection.difference, element_count(*a)) +
               (contested == 0
                    ? ""
                    : fmt::format(" Several values collide in {}.", counted(contested, "cell")));
    }
    if (a && b) {
        return fmt::format("Run A has {} and run B {}.", inspection.layouts[0].text(),
                           inspection.layouts[1].text());
    }
    if (inspection.shown() != nullptr && !(records[0] && records[1])) {
        return fmt::format("Only run {} has this tensor.", run_label(a ? 0 : 1));
    }
    return describe_missing(inspection);
}

std::string describe_index(std::int64_t index, std::span<const std::int64_t> shape) {
    return fmt::format("[{}]", fmt::join(coordinates_of(index, shape), ", "));
}

std::string describe_value(const Tensor& tensor, std::int64_t index) {
    if (tensor.dtype == DType::int64) {
        return std::to_string(static_cast<std::int64_t>(bits_at(tensor, index)));
    }
    const double value = value_at(tensor, index);
    const bool is_short_float = fraction_bits(tensor.dtype) && tensor.dtype != DType::float64;
    return is_short_float ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

std::string describe_bits(const Tensor& tensor, std::int64_t index) {
    const std::size_t width = 8 * size_of(tensor.dtype);
    if (width == 64) {
        return fmt::format("0x{:016x}", bits_at(tensor, index));
    }
    std::string bits = fmt::format("{:0{}b}", bits_at(tensor, index), width);
    if (const auto fraction = fraction_bits(tensor.dtype)) {
        bits.insert(width - *fraction, " ").insert(1, " ");
    }
    return bits;
}

}  // namespace twinrun
