#pragma once

#include <QStringList>
#include <functional>

class QWidget;

namespace twinrun::ui {

/// Deletes those sessions, and their runs' files, for good once the user has agreed. `then` gets a
/// sentence for each that could not be deleted.
void ask_to_delete(QWidget* parent, const QStringList& files,
                   const std::function<void(const QStringList& failures)>& then);

}  // namespace twinrun::ui
