#include "core/analysis/distances/growth_story.h"

#include <algorithm>
#include <cmath>

namespace twinrun {
namespace {

constexpr std::size_t fewest_points = 5;
constexpr double fewest_decades = 2;
constexpr double worst_fit = 0.95;

struct Point {
    StepIndex step;
    double decades;
};

std::optional<GrowthRate> fit(std::span<const Point> points) {
    if (points.size() < fewest_points) {
        return std::nullopt;
    }
    const auto x_of = [&](const Point& point) {
        return static_cast<double>(point.step - points.front().step);
    };
    double mean_x = 0;
    double mean_y = 0;
    for (const Point& point : points) {
        mean_x += x_of(point) / static_cast<double>(points.size());
        mean_y += point.decades / static_cast<double>(points.size());
    }
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (const Point& point : points) {
        const double x = x_of(point) - mean_x;
        const double y = point.decades - mean_y;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    const double slope = xy / xx;
    if (slope * x_of(points.back()) < fewest_decades || xy * xy < worst_fit * xx * yy) {
        return std::nullopt;
    }
    return GrowthRate{std::pow(10, slope), points.front().step, points.back().step,
                      xy * xy / (xx * yy)};
}

}  // namespace

GrowthStory tell_growth(std::span<const Gap> gaps) {
    std::vector<Point> points;
    for (const auto& [step, distance] : gaps) {
        if (distance > 0 && std::isfinite(distance)) {
            points.push_back({step, std::log10(distance)});
        }
    }
    if (points.empty()) {
        return {};
    }
    GrowthStory story;
    std::vector<std::size_t> starts{0};
    auto next_power = static_cast<int>(std::floor(points.front().decades)) + 1;
    for (std::size_t index = 0; index < points.size(); ++index) {
        if (points[index].decades >= next_power) {
            starts.push_back(index);
        }
        while (points[index].decades >= next_power) {
            story.crossings.push_back({next_power++, points[index].step});
        }
    }

    // Growth levels off in its last decade, and often idles before it begins: the fit takes the
    // longest stretch that leaves out both.
    const double top = std::ranges::max(points, {}, &Point::decades).decades;
    const auto levels_off = std::ranges::find_if(
        points, [top](const Point& point) { return point.decades >= top - 1; });
    const std::span rising(points.begin(), levels_off + 1);
    for (const std::size_t start : starts) {
        if (!story.rate && start < rising.size()) {
            story.rate = fit(rising.subspan(start));
        }
    }
    return story;
}

}  // namespace twinrun
