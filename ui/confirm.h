#pragma once

// The questions that the window asks before it does something that cannot be undone.

#include <QStringList>
#include <functional>

#include "core/results/results.h"
#include "core/secrets/secrets.h"

class QWidget;

namespace twinrun::ui {

/// Gets what the user has typed for each mask in the commands.
using RunHandler = std::function<void(const SecretValues&)>;

/// Calls `then` once the user has agreed to run commands that came from a session, and has given
/// the secrets that the session does not hold.
void ask_to_run(QWidget* parent, const QString& commands, const QString& folder,
                const RunHandler& then);

/// The same for the session's command, since a session may come from anyone. It asks only for
/// secrets if the user has already typed or agreed to the command, and nothing for an experiment.
void ask_to_run_again(QWidget* parent, const Results& results, bool is_agreed,
                      const RunHandler& then);

/// Deletes those sessions, and their runs' files, for good once the user has agreed. `then` gets a
/// sentence for each that could not be deleted.
void ask_to_delete(QWidget* parent, const QStringList& files,
                   const std::function<void(const QStringList& failures)>& then);

}  // namespace twinrun::ui
