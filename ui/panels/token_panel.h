#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// One sequence's tokens against the layers, coloured by how far apart the runs are.
QWidget* make_token_panel(SessionView& view);

}  // namespace twinrun::ui
