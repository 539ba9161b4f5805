#include <fmt/format.h>

#include <cmath>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/sentences.h"

namespace twinrun {

std::string short_factor(double factor) {
    return factor < 0.01 ? "<0.01"
                         : "×" + (factor >= 10 ? short_count(factor) : short_number(factor, 2));
}

std::string describe(const Gain& gain) {
    return fmt::format("{} in the {} of step {}, from {} to {}", short_factor(gain.factor()),
                       name_of(gain.phase), gain.step, short_number(gain.entering),
                       short_number(gain.leaving));
}

std::vector<std::string> describe(const Amplifiers& amplifiers) {
    std::vector<std::string> lines;
    for (const auto* list : {&amplifiers.blocks, &amplifiers.layers}) {
        for (const Gain& gain : *list) {
            lines.push_back(fmt::format("{} {}: {}.", gain.has_parts ? "Block" : "Layer",
                                        gain.module, describe(gain)));
        }
    }
    return lines;
}

std::string title_of(const Event& event) {
    std::string kind = name_of(event.kind);
    std::ranges::replace(kind, '_', ' ');
    return event.call.empty() ? kind : kind + ": " + event.call.text();
}

std::vector<std::string> values_of(const Event& event) {
    auto lines = collect(event.values, [](const EventValue& value) {
        return value.name.text() + ": " +
               (value.text.empty() ? format_number(value.number) : value.text.text());
    });
    if (!event.samples.empty() && event.samples.front().index >= 0) {
        const auto indices = collect(
            event.samples, [](const Sample& sample) { return std::to_string(sample.index); });
        lines.push_back("samples: " + join(indices, ", "));
    }
    return lines;
}

}  // namespace twinrun
