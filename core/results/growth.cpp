#include "core/results/growth.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/base/collect.h"

namespace twinrun {

const Distance& distance_of(const GrowthPoint& point, Series series) {
    constexpr std::array members{&GrowthPoint::loss, &GrowthPoint::outputs, &GrowthPoint::gradients,
                                 &GrowthPoint::weights};
    return point.*members[static_cast<std::size_t>(series)];
}

double plotted_value(const GrowthPoint& point, Series series) {
    return series == Series::loss ? point.loss.absolute : distance_of(point, series).relative;
}

bool has_series(const std::vector<GrowthPoint>& growth, Series series) {
    return std::ranges::any_of(growth, [series](const GrowthPoint& point) {
        return distance_of(point, series).measure != Measure::none;
    });
}

Series steadiest_series(const std::function<bool(Series)>& is_there) {
    if (is_there(Series::gradients)) {
        return Series::weights;
    }
    return is_there(Series::outputs) ? Series::outputs : Series::loss;
}

std::vector<Gap> gaps_of(std::span<const GrowthPoint> growth, Series series) {
    std::vector<Gap> gaps;
    for (const GrowthPoint& point : growth) {
        if (distance_of(point, series).is_known()) {
            gaps.push_back({point.step, plotted_value(point, series)});
        }
    }
    return gaps;
}

Series leading_series(const Results& results) {
    return steadiest_series([&](Series series) { return has_series(results.growth, series); });
}

std::optional<GrowthStory> story_of(const Results& results) {
    if (!results.has_verdict(Verdict::diverged) || results.checkpoints() != nullptr) {
        return std::nullopt;
    }
    return tell_growth(gaps_of(results.growth, leading_series(results)));
}

std::vector<Band> band_of(const Results& results, Series series) {
    if (find_other(results, OtherKind::repeat) == nullptr) {
        return {};
    }
    std::map<StepIndex, Band> by_step;
    const auto add = [&](const std::vector<GrowthPoint>& growth) {
        for (const auto& [step, distance] : gaps_of(growth, series)) {
            Band& band = by_step.try_emplace(step, Band{step, distance, distance}).first->second;
            band.lowest = std::min(band.lowest, distance);
            band.highest = std::max(band.highest, distance);
        }
    };
    add(results.growth);
    for (const OtherGrowth& other : results.trials.others) {
        if (other.kind == OtherKind::repeat) {
            add(other.growth);
        }
    }
    return collect(by_step, [](const auto& entry) { return entry.second; });
}

std::optional<Copies> copies_of(const Results& results) {
    if (!results.report || find_other(results, OtherKind::repeat) == nullptr) {
        return std::nullopt;
    }
    const std::vector<Band> bands = band_of(results, leading_series(results));
    Copies copies{2, results.report->verdict == Verdict::diverged ? 1 : 0,
                  bands.empty() ? Band() : bands.back()};
    for (const OtherGrowth& other : results.trials.others) {
        if (other.kind == OtherKind::repeat) {
            ++copies.count;
            copies.diverged += other.diverged ? 1 : 0;
        }
    }
    return copies;
}

const OtherGrowth* find_other(const Results& results, OtherKind kind) {
    const auto found = std::ranges::find(results.trials.others, kind, &OtherGrowth::kind);
    return found == results.trials.others.end() ? nullptr : &*found;
}

std::optional<FinalLossGaps> final_loss_gaps(const Results& results) {
    const OtherGrowth* const reference = find_other(results, OtherKind::reference);
    if (reference == nullptr) {
        return std::nullopt;
    }
    const auto gap_at = [](const std::vector<GrowthPoint>& growth, StepIndex step) {
        const auto point = std::ranges::lower_bound(growth, step, {}, &GrowthPoint::step);
        return point != growth.end() && point->step == step && point->loss.measure != Measure::none
                   ? std::optional(point->loss.absolute)
                   : std::nullopt;
    };
    const std::vector<Gap> of_twins = gaps_of(results.growth, Series::loss);
    for (const Gap& last : std::views::reverse(of_twins)) {
        if (const auto of_reference = gap_at(reference->growth, last.step)) {
            FinalLossGaps gaps{
                .step = last.step, .twins = last.distance, .reference = *of_reference};
            for (const OtherGrowth& other : results.trials.others) {
                if (other.kind == OtherKind::repeat) {
                    gaps.copies = std::max(gaps.copies, gap_at(other.growth, last.step));
                }
            }
            return gaps;
        }
    }
    return std::nullopt;
}

std::optional<Gap> last_gap(const Results& results, const OtherGrowth& other) {
    std::vector<Gap> gaps = gaps_of(other.growth, leading_series(results));
    const StepIndex last = results.growth.empty() ? -1 : results.growth.back().step;
    std::erase_if(gaps, [last](const Gap& gap) { return gap.step > last; });
    return gaps.empty() ? std::nullopt : std::optional(gaps.back());
}

}  // namespace twinrun
