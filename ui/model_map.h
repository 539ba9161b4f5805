#pragma once

#include <QObject>

#include "core/view/layer_map.h"

namespace twinrun::ui {

/// How the layers are shown, in the tree and the heat map alike: which tensors, how far folded and
/// in which colours. It also lists the curves that are pinned to the divergence plot.
class ModelMap final : public QObject {
    Q_OBJECT

public:
    /// Emits nothing, since the session's own signal follows. An update keeps all choices.
    void show(std::shared_ptr<const Results> results, bool is_update);

    [[nodiscard]] const LayerMap& layers() const { return layers_; }

    void choose_view(LayerView view);

    // An empty value brings back the default.
    void choose_open(std::optional<OpenModules> open);
    void choose_range(std::optional<DistanceRange> range);

    void set_open(const std::string& module, bool is_open);

    /// Unfolds every module that contains the named one.
    void reveal(const std::string& name);

    [[nodiscard]] const std::vector<LayerKey>& curves() const { return curves_; }
    void toggle_curve(const LayerKey& key);
    void clear_curves();

signals:
    void layers_changed();
    void curves_changed();

private:
    void lay_out();

    std::shared_ptr<const Results> results_;
    MapChoice choice_;
    LayerMap layers_;
    std::vector<LayerKey> curves_;
};

}  // namespace twinrun::ui
