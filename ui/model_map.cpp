#include "ui/model_map.h"

#include "core/view/curves.h"

namespace twinrun::ui {

void ModelMap::show(std::shared_ptr<const Results> results, bool is_update) {
    results_ = std::move(results);
    if (!is_update) {
        choice_ = {choice_.view};
        curves_.clear();
    }
    if (results_ && choice_.view && !has_view(*results_, *choice_.view)) {
        choice_.view.reset();
    }
    layers_ = results_ ? LayerMap(*results_, choice_) : LayerMap();
}

void ModelMap::lay_out() {
    show(results_, true);
    emit layers_changed();
}

void ModelMap::choose_view(LayerView view) {
    choice_.view = view;
    choice_.range.reset();
    lay_out();
}

void ModelMap::choose_open(std::optional<OpenModules> open) {
    if (open != layers_.open) {
        choice_.open = std::move(open);
        lay_out();
    }
}

void ModelMap::choose_range(std::optional<DistanceRange> range) {
    choice_.range = range;
    lay_out();
}

void ModelMap::set_open(const std::string& module, bool is_open) {
    OpenModules open = layers_.open;
    if (is_open) {
        open_path_to(open, module);
        open.insert(module);
    } else {
        open.erase(module);
    }
    choose_open(std::move(open));
}

void ModelMap::reveal(const std::string& name) {
    OpenModules open = layers_.open;
    open_path_to(open, name);
    choose_open(std::move(open));
}

void ModelMap::toggle_curve(const LayerKey& key) {
    if (std::erase(curves_, key) == 0 && results_ && !curve_of(*results_, key).empty()) {
        curves_.push_back(key);
    }
    emit curves_changed();
}

void ModelMap::clear_curves() {
    curves_.clear();
    emit curves_changed();
}

}  // namespace twinrun::ui
