#pragma once

class QWidget;

namespace twinrun::ui {

class ModelMap;

/// Opens a dialog for the two ends of the map's colour scale.
void ask_for_colour_range(QWidget* parent, ModelMap& map);

}  // namespace twinrun::ui
