#pragma once

#include <functional>

#include "core/report/results.h"

class QWidget;

namespace twinrun::ui {

/// Calls `then` once the user has agreed to run the session's command, which may be anyone's. A
/// built-in experiment needs no asking.
void ask_to_run_again(QWidget* parent, const Results& results, const std::function<void()>& then);

}  // namespace twinrun::ui
