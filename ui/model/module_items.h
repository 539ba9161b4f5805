#pragma once

#include <QAbstractItemModel>

#include "core/analysis/paths/module_tree.h"
#include "ui/session_view.h"
#include "ui/shades.h"

namespace twinrun::ui {

/// The modules of the heat map's view, each with the worst distances within it in the selected
/// step.
class ModuleItems final : public QAbstractItemModel {
public:
    enum Column : std::uint8_t { name, value, gradient, gain, columns };
    static constexpr int path_role = Qt::UserRole;
    static constexpr int order_role = Qt::UserRole + 1;

    ModuleItems(SessionView& view, QObject* parent);

    /// Rebuilds the tree, unless the view has the same layers as before.
    void show_layers();
    void show_step(const QPalette& palette);

    [[nodiscard]] const ModuleTree& tree() const { return tree_; }
    [[nodiscard]] QModelIndex index_of(ModuleTree::Id id) const;
    [[nodiscard]] bool has(Column column) const;

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override;
    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& /*parent*/) const override { return columns; }
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                      int role) const override;

private:
    struct Values {
        std::array<Cell, 2> worst;  ///< Of the values, and of the gradients.
        const Gain* gain = nullptr;
    };

    void take_distances();
    [[nodiscard]] QVariant name_cell(ModuleTree::Id id, int role) const;
    [[nodiscard]] QVariant distance_cell(const Cell& cell, int role) const;

    SessionView* view_;
    std::vector<LayerKey> keys_;
    std::vector<std::size_t> places_;  ///< Each key's index in the view's grid.
    std::unordered_map<LayerKey, ModuleTree::Id> nodes_;
    ModuleTree tree_;
    std::vector<Values> values_;
    /// For each node, whether it holds a layer that was never compared.
    std::vector<bool> has_uncompared_;
    std::shared_ptr<const std::vector<Gain>> gains_;
    std::string origin_;
    QList<QRgb> colours_;
    Decades decades_;
};

}  // namespace twinrun::ui
