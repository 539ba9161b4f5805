#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes the panel with the tree of modules, under the names of those that amplified most.
QWidget* make_model_panel(SessionView& view);

}  // namespace twinrun::ui
