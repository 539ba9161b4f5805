#include "core/analysis/rounding/optimizer_settings.h"

#include <cmath>
#include <set>

#include "core/base/text.h"

namespace twinrun {
namespace {

constexpr std::string_view rate_name = "learning rate";

std::string without_group(const std::string& setting) {
    return setting.substr(0, setting.find(" of group "));
}

bool is_among(const std::string& setting, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, without_group(setting)) > 0;
}

/// These pick an implementation, or keep a scheduler's books.
bool leaves_the_update_alone(const ValueDifference& value) {
    const auto a = parse_number<double>(value.a);
    const auto b = parse_number<double>(value.b);
    // A schedule's closed form and its recursion differ in their last digits.
    return (a && b && std::abs(*a - *b) <= 1e-6 * std::abs(*a)) ||
           is_among(value.name, {"capturable", "differentiable", "foreach", "fused", "initial_lr"});
}

/// Each of PyTorch's own settings with its values in all groups, whichever order those have.
std::map<std::string, std::set<std::string>> rule_of(const Event& optimizer) {
    std::map<std::string, std::set<std::string>> rule;
    for (const EventValue& value : optimizer.values) {
        if (const std::string& name = value.name.text();
            is_among(name, {rate_name, "alpha", "amsgrad", "betas", "dampening", "eps", "maximize",
                            "momentum", "nesterov", "rho", "weight_decay"})) {
            rule[without_group(name)].insert(value_of(optimizer, name));
        }
    }
    return rule;
}

bool have_other_rules(const Event& a, const Event& b) {
    const auto of_b = rule_of(b);
    return std::ranges::any_of(rule_of(a), [&](const auto& setting) {
        const auto twin = of_b.find(setting.first);
        return twin != of_b.end() &&
               !std::ranges::is_permutation(
                   setting.second, twin->second, [](const std::string& x, const std::string& y) {
                       return x == y || leaves_the_update_alone({"", x, y});
                   });
    });
}

}  // namespace

void OptimizerSettings::add(std::size_t run, const Step& step) {
    for (Event event : step.events) {
        if (event.kind >= EventKind::optimizer && event.kind <= EventKind::scaler) {
            event.rank = no_rank;  // Ranks have the same settings, and the runs other ranks.
            events_.add(run, event);
        }
    }
    has_state_ |= std::ranges::any_of(step.layers, [](const LayerRecord& layer) {
        return layer.key.role == Role::optimizer_state;
    });
}

std::optional<double> OptimizerSettings::learning_rate() const {
    std::optional<double> largest;
    for (const auto& [a, b] : all(EventKind::optimizer)) {
        for (const Event* event : {a, b}) {
            for (const EventValue& value :
                 event != nullptr ? event->values : std::vector<EventValue>()) {
                if (value.name.text().starts_with(rate_name)) {
                    largest = std::max(largest.value_or(0), value.number);
                }
            }
        }
    }
    return largest;
}

bool OptimizerSettings::is_adaptive() const {
    const auto optimizers = all(EventKind::optimizer);
    const auto adapts = [](const Event* event) {
        return event != nullptr && event->call.text() != "SGD";
    };
    return optimizers.empty() ? has_state_
                              : std::ranges::any_of(optimizers, [&](const EventPair& pair) {
                                    return adapts(pair.a) || adapts(pair.b);
                                });
}

bool OptimizerSettings::have_one_class() const {
    return std::ranges::all_of(all(EventKind::optimizer), [](const EventPair& pair) {
        return pair.in_both() && pair.a->call == pair.b->call;
    });
}

double OptimizerSettings::loss_scale() const {
    const auto scale_of = [](const Event* scaler) {
        return scaler == nullptr
                   ? 1
                   : parse_number<double>(value_of(*scaler, "loss scale")).value_or(1);
    };
    const auto scalers = all(EventKind::scaler);
    return scalers.empty() ? 1 : scale_of(scalers.front().b) / scale_of(scalers.front().a);
}

std::optional<Lead> OptimizerSettings::difference() const {
    for (const EventPair& pair : all(EventKind::optimizer)) {
        Lead lead = pair.lead(Reason::optimizer_settings);
        std::erase_if(lead.values, [&](const ValueDifference& value) {
            return leaves_the_update_alone(value) || value.a == "none" || value.b == "none";
        });
        if (pair.in_both() && pair.a->call != pair.b->call) {
            lead.values.push_back({"optimizer", pair.a->call.text(), pair.b->call.text()});
        }
        if (lead.values.empty()) {
            continue;
        }
        const auto schedules = all(EventKind::scheduler);
        if (!schedules.empty() &&
            value_of(pair.a != nullptr ? *pair.a : *pair.b, "initial_lr") ==
                value_of(pair.b != nullptr ? *pair.b : *pair.a, "initial_lr") &&
            std::ranges::all_of(
                lead.values, [](const auto& value) { return is_among(value.name, {rate_name}); })) {
            lead.line = schedules.front().lead(Reason::schedule).line;
        }
        return lead;
    }
    return std::nullopt;
}

bool OptimizerSettings::rules_differ(bool have_drifted) const {
    const auto schedules = all(EventKind::scheduler);
    const auto is_fixed = [](const EventPair& pair) {
        return pair.lead(Reason::schedule).call != "ReduceLROnPlateau";
    };
    if (!have_one_class() ||
        (have_drifted && (schedules.empty() || !std::ranges::all_of(schedules, is_fixed)))) {
        return false;
    }
    return std::ranges::any_of(all(EventKind::optimizer), [](const EventPair& pair) {
        return have_other_rules(*pair.a, *pair.b);
    });
}

}  // namespace twinrun
