#pragma once

// The context menu entries that depend on what is under the pointer, and the colour range dialog.

#include "ui/model_map.h"

class QMenu;
class QWidget;

namespace twinrun::ui {

/// For a row of the heat map: pin its curve, unfold it, or fold the module that holds it.
void add_row_actions(QMenu& menu, const MapRow& row, ModelMap& map);

/// For runs with several losses or logged series: show one in place of the loss, or pin its gap.
void add_series_actions(QMenu& menu, const Results& results, ModelMap& map,
                        const std::function<void(const std::string&)>& show);

/// Opens a dialog for the two ends of the heat map's colour scale.
void ask_for_colour_range(QWidget* parent, ModelMap& map);

}  // namespace twinrun::ui
