#include "core/analysis/rounding/optimizer_settings.h"

#include <cmath>

namespace twinrun {
namespace {

/// A schedule's closed form and its recursion differ in their last digits.
bool are_nearly_equal(const EventValue* a, const EventValue* b) {
    return a->text == b->text && std::abs(a->number - b->number) <= 1e-6 * std::abs(a->number);
}

/// The order and the number of the groups do not count.
bool have_other_rules(const EventPair& optimizers) {
    const auto is_covered = [](const auto& values, const auto& others) {
        return std::ranges::all_of(values, [&](const EventValue* value) {
            return std::ranges::any_of(others, std::bind_front(are_nearly_equal, value));
        });
    };
    const auto of_b = OptimizerValues(*optimizers.b).rule;
    return std::ranges::any_of(OptimizerValues(*optimizers.a).rule, [&](const auto& setting) {
        const auto in_b = of_b.find(setting.first);
        return in_b != of_b.end() && !(is_covered(setting.second, in_b->second) &&
                                       is_covered(in_b->second, setting.second));
    });
}

}  // namespace

void OptimizerSettings::add(std::size_t run, const Step& step) {
    for (Event event : step.events) {
        if (event.kind >= EventKind::optimizer && event.kind <= EventKind::scaler) {
            // All ranks have the same settings, and the two runs may have different ranks.
            event.rank = no_rank;
            events_.add(run, event);
        }
    }
    has_state_ |= std::ranges::any_of(step.layers, [](const LayerRecord& layer) {
        return layer.key.role == Role::optimizer_state;
    });

    for (const auto& [a, b] : all(EventKind::optimizer)) {
        if (const Event* const event = run == 0 ? a : b) {
            const OptimizerValues values(*event);
            rates_[{run, event->subject.digest()}] = values.largest_learning_rate;
            has_adaptive_optimizer_ |= !values.is_plain_sgd;
        }
    }
}

std::optional<double> OptimizerSettings::learning_rate() const {
    std::optional<double> largest;
    for (const auto& [optimizer, rate] : rates_) {
        largest = std::max(largest.value_or(0), rate);
    }
    return largest;
}

bool OptimizerSettings::is_adaptive() const {
    return rates_.empty() ? has_state_ : has_adaptive_optimizer_;
}

bool OptimizerSettings::have_one_class() const {
    return std::ranges::all_of(all(EventKind::optimizer), [](const EventPair& pair) {
        return pair.in_both() && pair.a->call == pair.b->call;
    });
}

double OptimizerSettings::loss_scale() const {
    const auto scalers = all(EventKind::scaler);
    return scalers.empty() ? 1
                           : loss_scale_of(scalers.front().b) / loss_scale_of(scalers.front().a);
}

std::optional<Evidence> OptimizerSettings::difference() const {
    for (const EventPair& pair : all(EventKind::optimizer)) {
        std::vector<ValuePair> settings = pair.differing_values();
        std::erase_if(settings, [](const ValuePair& setting) {
            return !setting.in_both() || are_nearly_equal(setting.a, setting.b) ||
                   use_of(*setting.a) == SettingUse::bookkeeping;
        });
        Evidence lead = pair.lead(Symptom::optimizer_settings, settings);
        const auto schedules = all(EventKind::scheduler);
        if (pair.in_both() && pair.a->call != pair.b->call) {
            lead.values.push_back({"optimizer", pair.a->call.text(), pair.b->call.text()});
        } else if (settings.empty()) {
            continue;
        } else if (!schedules.empty() && are_learning_rates(settings) &&
                   OptimizerValues(*pair.a).initial_learning_rate ==
                       OptimizerValues(*pair.b).initial_learning_rate) {
            lead.line = schedules.front().lead(Symptom::schedule).line;
        }
        return lead;
    }
    return std::nullopt;
}

bool OptimizerSettings::rules_differ(bool have_drifted) const {
    const auto schedules = all(EventKind::scheduler);
    const bool are_rates_planned =
        !schedules.empty() && std::ranges::none_of(schedules, follows_the_loss, &EventPair::either);
    return have_one_class() && (!have_drifted || are_rates_planned) &&
           std::ranges::any_of(all(EventKind::optimizer), have_other_rules);
}

}  // namespace twinrun
