#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes the panel that lists the selected step's ops and events, above the selected source.
QWidget* make_ops_panel(SessionView& view);

}  // namespace twinrun::ui
