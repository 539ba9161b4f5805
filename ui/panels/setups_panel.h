#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// How the two runs were set up, side by side, with the differences first.
QWidget* make_setups_panel(SessionView& view);

}  // namespace twinrun::ui
