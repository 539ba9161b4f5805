#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes the strip below the plots that shows the selected step and the plotted values there.
QWidget* make_read_out(SessionView& view);

}  // namespace twinrun::ui
