#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <string>
#include <vector>

#include "core/trace/step.h"

namespace twinrun::probe {

/// A tensor that lasts from step to step.
struct StateTensor {
    StateTensor(Symbol its_name, Role its_role, at::Tensor values)
        : name(its_name), role(its_role), tensor(std::move(values)) {}
    StateTensor(std::string_view its_name, Role its_role, at::Tensor values)
        : StateTensor(Symbol(its_name), its_role, std::move(values)) {}

    Symbol name;
    Role role;  ///< `parameter`, `buffer` or `optimizer_state`.
    at::Tensor tensor;
};

/// Asked at the start and the end of each step, since optimizers create their state lazily.
using StateLister = std::function<std::vector<StateTensor>()>;

}  // namespace twinrun::probe
