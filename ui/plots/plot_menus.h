#pragma once

// The entries of the plots' context menus that depend on what is under the pointer.

#include "ui/model_map.h"

class QMenu;

namespace twinrun::ui {

/// For a row of the heat map: pin its curve, unfold it, or fold the module that holds it.
void add_row_actions(QMenu& menu, const MapRow& row, ModelMap& map);

/// For runs with several losses or logged series: show one in place of the loss, or pin its gap.
void add_series_actions(QMenu& menu, const Results& results, ModelMap& map,
                        const std::function<void(const std::string&)>& show);

}  // namespace twinrun::ui
