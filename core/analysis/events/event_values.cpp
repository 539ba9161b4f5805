#include "core/analysis/events/event_values.h"

#include <cmath>

#include "core/base/text.h"

namespace twinrun {
namespace {

std::vector<std::string> texts_named(const Event& event, std::string_view name) {
    std::vector<std::string> texts;
    for (const EventValue& value : event.values) {
        if (value.name.text() == name) {
            texts.push_back(text_of(value));
        }
    }
    return texts;
}

bool has_value(const Event& event, std::string_view name, const char* text) {
    return std::ranges::count(texts_named(event, name), text) > 0;
}

std::optional<double> number_named(const Event* event, std::string_view name) {
    const EventValue* const value = event == nullptr ? nullptr : find_value(*event, name);
    return value != nullptr && value->text.empty() ? std::optional(value->number) : std::nullopt;
}

/// The second group's momentum is named "momentum of group 1".
std::string name_in_any_group(const EventValue& setting) {
    return setting.name.text().substr(0, setting.name.text().find(" of group "));
}

}  // namespace

std::string text_of(const EventValue& value) {
    if (!value.text.empty()) {
        return value.text.text();
    }
    const bool is_whole =
        std::abs(value.number) <= 0x1p53 && std::trunc(value.number) == value.number;
    return is_whole ? std::to_string(static_cast<std::int64_t>(value.number))
                    : format_number(value.number);
}

const EventValue* find_value(const Event& event, std::string_view name) {
    const auto found = std::ranges::find(event.values, Symbol(name), &EventValue::name);
    return found == event.values.end() ? nullptr : &*found;
}

GeneratorOwner owner_of_generator(std::string_view subject) {
    if (subject == "random" || subject == "numpy.random" || subject == "torch") {
        return GeneratorOwner::module;
    }
    return subject.empty() ? GeneratorOwner::torch : GeneratorOwner::program;
}

bool has_seed(const Event& seeding) {
    return find_value(seeding, "seed") != nullptr;
}

std::string way_to_seed(const Event& seeding) {
    return join(texts_named(seeding, "takes a seed by"), "");
}

InputValues::InputValues(const Event& input)
    : kind(join(texts_named(input, "input"), "")), shown(join(texts_named(input, "value"), "")) {}

bool sets_eval_mode(const Event* mode) {
    return mode != nullptr && has_value(*mode, "mode", "eval");
}

double loss_scale_of(const Event* scaler) {
    return number_named(scaler, "loss scale").value_or(1);
}

LoaderValues::LoaderValues(const Event& loader)
    : keeps_order(!has_value(loader, "in_order", "False")),
      has_workers(number_named(&loader, "num_workers") != 0),
      shuffles(has_value(loader, "sampler", "RandomSampler")) {}

LaunchValues::LaunchValues(const Event& launch)
    : adds_atomically(has_value(launch, "adds atomically", "True")),
      fused_lines(texts_named(launch, "line")) {}

bool describes_the_build(const EventValue& value) {
    return value.name.text() != "line";
}

LoadValues::LoadValues(const Event& load)
    : missing_keys(texts_named(load, "missing")),
      unexpected_keys(texts_named(load, "unexpected")) {}

SettingUse use_of(const EventValue& setting) {
    const auto is_among =
        [name = name_in_any_group(setting)](std::initializer_list<std::string_view> names) {
            return std::ranges::count(names, name) > 0;
        };
    if (is_among({"learning rate"})) {
        return SettingUse::learning_rate;
    }
    if (is_among({"capturable", "differentiable", "foreach", "fused", "initial_lr"})) {
        return SettingUse::bookkeeping;
    }
    return is_among({"alpha", "amsgrad", "betas", "dampening", "eps", "maximize", "momentum",
                     "nesterov", "rho", "weight_decay"})
               ? SettingUse::update_rule
               : SettingUse::unknown;
}

OptimizerValues::OptimizerValues(const Event& optimizer)
    : initial_learning_rate(number_named(&optimizer, "initial_lr")),
      is_plain_sgd(find_value(optimizer, "dampening") != nullptr &&
                   find_value(optimizer, "eps") == nullptr) {
    for (const EventValue& value : optimizer.values) {
        if (use_of(value) <= SettingUse::update_rule) {
            rule[name_in_any_group(value)].push_back(&value);
        }
        if (use_of(value) == SettingUse::learning_rate) {
            largest_learning_rate = std::max(largest_learning_rate, value.number);
        }
    }
}

bool follows_the_loss(const Event& scheduler) {
    return find_value(scheduler, "patience") != nullptr;
}

}  // namespace twinrun
