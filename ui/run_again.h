#pragma once

#include <functional>

#include "core/report/results.h"

class QWidget;

namespace twinrun::ui {

/// Calls `then` once the user has agreed to run the session's command, since a session may come
/// from anyone. For a built-in experiment, it calls `then` without asking.
void ask_to_run_again(QWidget* parent, const Results& results, const std::function<void()>& then);

}  // namespace twinrun::ui
