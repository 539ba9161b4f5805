#include "core/workflows/export/export_plan.h"

#include <cmath>
#include <functional>
#include <map>

#include "core/base/text.h"
#include "core/plan/training_plan.h"

namespace twinrun {
namespace {

/// Reads "900x520", "160x90mm" and "6.5x4in".
FigureSize parse_size(const std::string& text) {
    static const std::map<std::string, double> pixels_in{
        {"", 1}, {"px", 1}, {"in", 96}, {"cm", 96 / 2.54}, {"mm", 96 / 25.4}};
    const std::string lower = lower_case(text);
    const std::size_t end = lower.find_last_of("0123456789") + 1;
    const auto unit = pixels_in.find(lower.substr(end));
    const std::vector<std::string> sides = split(lower.substr(0, end), 'x');
    const auto width = parse_number<double>(sides.front());
    const auto height = parse_number<double>(sides.back());
    if (unit == pixels_in.end() || sides.size() != 2 || !width || !height) {
        throw Error("'" + text + "' is no size; give one such as 900x520, 160x90mm or 6.5x4in.");
    }
    const auto pixels = [&](double side) {
        if (side *= unit->second; std::isnan(side) || side < 0 || side > largest_side) {
            throw Error("A figure's sides are at most " + std::to_string(largest_side) +
                        " pixels.");
        }
        return static_cast<int>(std::lround(side));
    };
    return {pixels(*width), pixels(*height)};
}

DistanceRange parse_colours(const std::string& text) {
    const std::vector<std::string> ends = split(text, ':');
    const DistanceRange range{parse_number<double>(ends.front()).value_or(0),
                              parse_number<double>(ends.back()).value_or(0)};
    if (ends.size() == 2 && range.low > 0 && range.high > range.low && std::isfinite(range.high)) {
        return range;
    }
    throw Error("'" + text + "' is no range of distances; give one such as 1e-6:0.1.");
}

LayerKey parse_curve(const std::string& text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos) {
        throw Error("'" + text + "' is no curve; give one such as output:layer1 or loss:accuracy.");
    }
    return {LayerName(Symbol(text.substr(colon + 1))),
            parse_enum<Role>(text.substr(0, colon), "role")};
}

void unfold(MapChoice& map, const std::string& module) {
    OpenModules& open = map.open ? *map.open : map.open.emplace();
    open_path_to(open, module);
    open.insert(module);
}

}  // namespace

void ExportPlan::set(const std::string& option, const std::string& value) {
    const std::map<std::string, std::function<void()>> setters{
        {"session", [&] { session = value; }},
        {"output", [&] { output = value; }},
        {"plot", [&] { plot = parse_enum<Plot>(value, "plot"); }},
        {"size", [&] { size = parse_size(value); }},
        {"range", [&] { steps = parse_range(value, "--range"); }},
        {"with", [&] { others.emplace_back(value); }},
        {"series", [&] { series = parse_enum<Series>(value, "series"); }},
        {"view", [&] { map.view = parse_enum<LayerView>(value, "view"); }},
        {"curve", [&] { curves.push_back(parse_curve(value)); }},
        {"logged", [&] { logged = value; }},
        {"unfold", [&] { unfold(map, value); }},
        {"colours", [&] { map.range = parse_colours(value); }},
        {"rows", [&] { rows = parse_range(value, "--rows"); }},
        {"step", [&] { step = parse_step(value, "--step"); }},
        {"layer", [&] { layer = value; }},
        {"role", [&] { role = parse_enum<Role>(value, "role"); }},
        {"plane", [&] { plane = parse_step(value, "--plane"); }},
        {"difference", [&] { difference = parse_enum<DifferenceKind>(value, "difference"); }}};
    const auto setter = setters.find(option);
    if (setter == setters.end()) {
        throw Error("An export has no option '" + option + "'.");
    }
    setter->second();
}

std::vector<std::string> ExportPlan::to_arguments() const {
    std::vector<std::string> arguments{
        "session=" + session.string(),
        "output=" + output.string(),
        "plot=" + name_of(plot),
        "range=" + std::to_string(steps.first) + ":" + std::to_string(steps.last),
        "rows=" + std::to_string(rows.first) + ":" + std::to_string(rows.last),
        "logged=" + logged,
        "difference=" + name_of(difference)};
    const auto add = [&](const std::string& option, const auto& value, const auto& text_of) {
        if (value) {
            arguments.push_back(option + "=" + text_of(*value));
        }
    };
    const auto number = [](std::int64_t value) { return std::to_string(value); };
    add("size", size, [&](FigureSize of) { return number(of.width) + "x" + number(of.height); });
    add("series", series, name_of<Series>);
    add("view", map.view, name_of<LayerView>);
    add("colours", map.range,
        [](DistanceRange of) { return format_number(of.low) + ":" + format_number(of.high); });
    add("step", step, number);
    add("layer", layer, std::identity());
    add("role", role, name_of<Role>);
    add("plane", plane, number);
    for (const auto& other : others) {
        arguments.push_back("with=" + other.string());
    }
    for (const LayerKey& curve : curves) {
        arguments.push_back("curve=" + name_of(curve.role) + ":" + curve.name.text());
    }
    if (map.open) {
        arguments.emplace_back("unfold=");  // Nothing else may be unfolded.
        for (const std::string& module : *map.open) {
            arguments.push_back("unfold=" + module);
        }
    }
    return arguments;
}

ExportPlan ExportPlan::from_arguments(std::span<const std::string> arguments) {
    ExportPlan plan;
    for (const std::string& argument : arguments) {
        const std::size_t equals = argument.find('=');
        plan.set(argument.substr(0, equals), argument.substr(equals + 1));
    }
    return plan;
}

FigureSize default_size(Plot plot) {
    constexpr FigureSize a4{794, 1123};
    return plot == Plot::summary ? a4 : FigureSize{900, 520};
}

FigureSize smallest_size(Plot plot) {
    if (plot == Plot::summary) {
        return {600, 900};
    }
    return plot == Plot::tensor ? FigureSize{560, 420} : FigureSize{320, 240};
}

}  // namespace twinrun
