#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes a table of each layer's distance in the selected step, to search and to sort.
/// `name` is its object name.
QWidget* make_layer_profile(SessionView& view, const char* name);

}  // namespace twinrun::ui
