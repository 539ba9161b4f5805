#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes the strip below the plots that shows the selected step and the plotted values there.
/// The action that plays the steps is added to `owner`.
QWidget* make_read_out(SessionView& view, QWidget& owner);

}  // namespace twinrun::ui
