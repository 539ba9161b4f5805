#pragma once

#include <functional>
#include <map>

#include "core/plan/catalog.h"

class QFormLayout;

namespace twinrun::ui {

/// Each option's name, and a function that returns its value as it is now.
using OptionValues = std::map<std::string, std::function<std::string()>>;

/// Adds a row with the fitting editor for each of the experiment's options.
OptionValues add_option_editors(const ExperimentInfo& experiment,
                                const ExperimentInfo::Strings& initial, QFormLayout& form);

}  // namespace twinrun::ui
