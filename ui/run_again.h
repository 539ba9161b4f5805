#pragma once

#include <functional>

#include "core/report/results.h"

class QString;
class QWidget;

namespace twinrun::ui {

/// Calls `then` once the user has agreed to run commands that came from a session.
void ask_to_run(QWidget* parent, const QString& commands, const QString& folder,
                const std::function<void()>& then);

/// Calls `then` once the user has agreed to run the session's command, since a session may come
/// from anyone. For a built-in experiment, it calls `then` without asking.
void ask_to_run_again(QWidget* parent, const Results& results, const std::function<void()>& then);

}  // namespace twinrun::ui
