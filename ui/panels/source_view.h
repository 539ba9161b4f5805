#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes a view of the lines around the selected one, from its file or from the session.
QWidget* make_source_view(SessionView& view);

}  // namespace twinrun::ui
