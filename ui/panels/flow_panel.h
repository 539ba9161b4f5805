#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes the panel that lists the selected op's inputs and results, each of which leads to the op
/// at its other end.
QWidget* make_flow_panel(SessionView& view);

}  // namespace twinrun::ui
