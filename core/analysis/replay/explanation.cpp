#include "core/analysis/replay/explanation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "core/analysis/origins/op_traits.h"
#include "core/base/checksum.h"
#include "core/tensors/elements.h"
#include "core/tensors/tensor_difference.h"

namespace twinrun {
namespace {

/// An op's outputs by their numbers.
using Outputs = std::map<std::size_t, ReplayTensor>;

/// Side results may hold unwritten memory, so they count only if nothing else made the runs differ.
Outputs outputs_of(const std::vector<ReplayTensor>& all, const OpPair& ops) {
    Outputs outputs;
    for (const ReplayTensor& output : all) {
        if (output.tensor && (main_results_agree(ops) || !is_side_result(*ops.a, output.number))) {
            outputs[output.number] = output;
        }
    }
    return outputs;
}

/// The values that each element of one output has taken.
class Spread {
public:
    explicit Spread(std::shared_ptr<const Tensor> first) : first_(std::move(first)) {}

    void add(const Tensor& result) {
        const std::int64_t count = element_count(*first_);
        for (std::int64_t index = 0; are_alike(result, *first_) && index < count; ++index) {
            if (bits_at(result, index) != bits_at(*first_, index)) {
                ranges_.resize(count, {unchanged, -unchanged});
                auto& [least, greatest] = ranges_[index];
                // fmin and fmax pass over NaN.
                for (const double value : {value_at(result, index), value_at(*first_, index)}) {
                    least = std::fmin(least, value);
                    greatest = std::fmax(greatest, value);
                }
            }
        }
    }

    void add_to(Replays& replays) const {
        replays.elements += element_count(*first_);
        for (const auto& [least, greatest] : ranges_) {
            replays.differing_elements += least <= greatest ? 1 : 0;
            if (const double width = greatest - least; std::isfinite(width)) {
                replays.largest_absolute = std::max(replays.largest_absolute, width);
                replays.largest_ulps = std::max(
                    replays.largest_ulps, ulps_between(least, greatest, first_->dtype).value_or(0));
            }
        }
    }

private:
    static constexpr double unchanged = std::numeric_limits<double>::infinity();

    std::shared_ptr<const Tensor> first_;
    std::vector<std::pair<double, double>> ranges_;  ///< Empty until a replay differs.
};

/// The relative error over those outputs that the reference has in a wider type.
std::optional<double> error_of(const Outputs& results, const Outputs& reference) {
    double squared_error = 0;
    double squared_norm = 0;
    for (const auto& [number, exact] : reference) {
        const auto result = results.find(number);
        if (result == results.end() || result->second.tensor->dtype == exact.tensor->dtype ||
            result->second.tensor->shape != exact.tensor->shape) {
            continue;
        }
        const std::int64_t count = element_count(*exact.tensor);
        for (std::int64_t index = 0; index < count; ++index) {
            const double value = value_at(*exact.tensor, index);
            squared_error += std::pow(gap(value_at(*result->second.tensor, index), value), 2);
            squared_norm += std::isfinite(value) ? value * value : 0;
        }
    }
    return squared_norm > 0 ? std::optional(std::sqrt(squared_error / squared_norm)) : std::nullopt;
}

}  // namespace

Replays tally_replays(const OpRecord& op, const OpRecord& twin, const ReplayStart& start,
                      JournalReader& journal) {
    const OpPair ops{&op, &twin};
    Replays replays{.kernel = op.kernel.mode, .contested_cells = op.contested_cells};
    const Outputs reference =
        op.contested_cells == 0 ? outputs_of(start.reference, ops) : Outputs();
    std::map<std::size_t, Spread> spreads;
    std::set<std::uint64_t> distinct;
    while (const auto replay = journal.next_record<ReplayResult>()) {
        const Outputs results = outputs_of(replay->outputs, ops);
        std::uint64_t hash = 0;
        for (const auto& [number, result] : results) {
            hash = fold(hash, static_cast<std::uint64_t>(result.hash));
            spreads.try_emplace(number, result.tensor).first->second.add(*result.tensor);
        }
        distinct.insert(hash);
        ++replays.count;
        if (const auto error = error_of(results, reference)) {
            replays.errors.push_back(*error);
        }
    }
    replays.distinct_results = std::ssize(distinct);
    for (const auto& [number, spread] : spreads) {
        spread.add_to(replays);
    }
    return replays;
}

}  // namespace twinrun
