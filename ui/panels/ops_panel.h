#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes the panel that lists the selected step's ops in order, above the selected op's source.
QWidget* make_ops_panel(SessionView& view);

}  // namespace twinrun::ui
