#include "ui/model/module_items.h"

#include <QFont>

#include "core/base/collect.h"
#include "core/report/wording/phrases.h"
#include "ui/colours.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

std::size_t side_of_role(Role role) {
    return phase_of(role) == Phase::backward ? 1 : 0;
}

QVariant gain_cell(const Gain* gain, int role) {
    if (role == ModuleItems::order_role) {
        return gain != nullptr ? gain->factor() : 0.0;
    }
    if (gain == nullptr) {
        return {};
    }
    if (role == Qt::BackgroundRole && gain->factor() >= 2) {
        const auto strength = static_cast<float>(std::log10(gain->factor()) / 5);
        return colours::tint(colours::vermillion, std::min(strength + 0.1F, 0.6F));
    }
    if (role == Qt::ToolTipRole) {
        return plain_tooltip(to_qt(describe(*gain)));
    }
    return role == Qt::DisplayRole ? to_qt(short_factor(gain->factor())) : QVariant();
}

}  // namespace

ModuleItems::ModuleItems(SessionView& view, QObject* parent)
    : QAbstractItemModel(parent), view_(&view), values_(1) {}

void ModuleItems::show_layers() {
    const Results nothing;
    const Results& results = view_->results() != nullptr ? *view_->results() : nothing;
    const LayerMap& map = view_->map().layers();
    const DistanceGrid& grid = grid_of(results, map.view);
    places_ = layers_in(grid, map.view);
    origin_ = module_of_origin(results);
    decades_ = Decades::of(map.range.low, map.range.high);
    auto keys = collect(places_, [&](std::size_t layer) { return grid.layers[layer]; });
    if (keys != keys_) {
        beginResetModel();
        keys_ = std::move(keys);
        ModuleTree whole;
        for (const LayerKey& key : keys_) {
            whole.add(key.name.text());
        }
        tree_ = whole.without_wrappers();
        nodes_.clear();
        for (const LayerKey& key : keys_) {
            nodes_[key] = tree_.find(key.name.text()).value_or(ModuleTree::root);
        }
        values_.assign(tree_.size(), {});
        has_uncompared_.assign(tree_.size(), false);
        endResetModel();
    }
    emit headerDataChanged(Qt::Horizontal, value, value);
    has_uncompared_.assign(tree_.size(), false);
    for (std::size_t layer = 0; layer < keys_.size(); ++layer) {
        if (grid.never_compares(places_[layer])) {
            for (auto id = nodes_[keys_[layer]]; id != ModuleTree::root; id = tree_[id].parent) {
                has_uncompared_[id] = true;
            }
        }
    }
}

void ModuleItems::take_distances() {
    const LayerView shown = view_->map().layers().view;
    const DistanceGrid& grid = grid_of(*view_->results(), shown);
    const auto& detail = view_->detail();
    const auto take = [this](const LayerKey& key, const Cell& cell) {
        if (const auto node = nodes_.find(key); node != nodes_.end()) {
            values_[node->second].worst[side_of_role(key.role)].merge(cell);
        }
    };
    // In a long session the grid has only the worst of many steps.
    if (grid.steps_per_row > 1 && shown != LayerView::floors && detail && !detail->layers.empty()) {
        for (const auto& [records, key, distance] : detail->layers) {
            take(key, {distance.measure, 0, static_cast<float>(distance.relative)});
        }
    } else {
        for (std::size_t layer = 0; layer < keys_.size(); ++layer) {
            take(keys_[layer], grid.in_step(view_->step(), places_[layer]));
        }
    }
    for (ModuleTree::Id id = tree_.size() - 1; id != ModuleTree::root; --id) {
        for (const std::size_t side : {0, 1}) {
            values_[tree_[id].parent].worst[side].merge(values_[id].worst[side]);
        }
    }
}

void ModuleItems::show_step(const QPalette& palette) {
    if (keys_.empty() || view_->results() == nullptr) {
        return;
    }
    colours_ = distance_colours(palette);
    values_.assign(tree_.size(), {});
    take_distances();
    gains_ = view_->gains();
    for (const Gain& each : gains_ ? std::span(*gains_) : std::span<const Gain>()) {
        // The largest comes first, and stands for the wrappers that share a row.
        if (const auto id = tree_.find(each.module); id && values_[*id].gain == nullptr) {
            values_[*id].gain = &each;
        }
    }
    // A view repaints all that it shows when several cells change, so the top level is enough.
    emit dataChanged(index(0, 0, {}), index(rowCount({}) - 1, columns - 1, {}));
}

bool ModuleItems::has(Column column) const {
    return std::ranges::any_of(keys_, [column](const LayerKey& key) {
        return column == gain ? key.role == Role::output || key.role == Role::output_gradient
                              : side_of_role(key.role) == (column == gradient ? 1 : 0);
    });
}

QModelIndex ModuleItems::index_of(ModuleTree::Id id) const {
    return id == ModuleTree::root ? QModelIndex()
                                  : createIndex(static_cast<int>(tree_[id].place), 0, id);
}

QModelIndex ModuleItems::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent)
               ? createIndex(row, column, tree_[parent.internalId()].children[row])
               : QModelIndex();
}

QModelIndex ModuleItems::parent(const QModelIndex& child) const {
    return index_of(tree_[child.internalId()].parent);
}

int ModuleItems::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(tree_[parent.internalId()].children.size());
}

QVariant ModuleItems::name_cell(ModuleTree::Id id, int role) const {
    const std::string& path = tree_[id].path;
    const bool is_origin = tree_.find(origin_) == id;
    switch (role) {
        case Qt::DisplayRole:
            return (is_origin ? "● " : "") + to_qt(tree_[id].name);
        case Qt::ToolTipRole:
            return plain_tooltip(to_qt(path) + (is_origin ? tr("\nIt begins here.") : ""));
        case Qt::FontRole: {
            QFont font;
            font.setBold(is_origin || is_within(origin_, path));
            font.setItalic(!tree_[id].is_module);
            return font;
        }
        case order_role:
            return static_cast<qulonglong>(id);
        default:
            return {};
    }
}

QVariant ModuleItems::distance_cell(const Cell& cell, int role) const {
    const Distance distance = cell.distance();
    if (role == order_role) {
        return distance.severity();
    }
    if (role == Qt::DisplayRole && distance.measure == Measure::unmeasured) {
        return tr("differs");
    }
    if (role == Qt::DisplayRole && distance.measure != Measure::none) {
        return distance.differs() ? to_qt(short_number(distance.relative, 2)) : tr("equal");
    }
    if (!distance.differs()) {
        return {};
    }
    const QColor ground(colours_[decades_.shade_of(distance.severity())]);
    if (role == Qt::ForegroundRole) {
        return QColor(qGray(ground.rgb()) < 140 ? Qt::white : Qt::black);
    }
    if (role == Qt::ToolTipRole) {
        return to_qt(describe(distance));
    }
    return role == Qt::BackgroundRole ? ground : QVariant();
}

QVariant ModuleItems::data(const QModelIndex& index, int role) const {
    const ModuleTree::Id id = index.internalId();
    if (!index.isValid()) {
        return {};
    }
    if (role == path_role) {
        return to_qt(tree_[id].path);
    }
    if (index.column() == name) {
        return name_cell(id, role);
    }
    if (index.column() != gain && has_uncompared_[id] &&
        values_[id].worst[index.column() - value].measure == Measure::equal) {
        const QMap<int, QVariant> roles{
            {Qt::DisplayRole, tr("partly")},
            {order_role, 0.0},
            {Qt::ToolTipRole, tr("The compared layers are equal, but some were not compared.")}};
        return roles.value(role);
    }
    return index.column() == gain ? gain_cell(values_[id].gain, role)
                                  : distance_cell(values_[id].worst[index.column() - value], role);
}

QVariant ModuleItems::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columns) {
        return {};
    }
    if (role == Qt::InitialSortOrderRole) {
        return section == name ? Qt::AscendingOrder : Qt::DescendingOrder;
    }
    const bool are_floors = view_->map().layers().view == LayerView::floors;
    if (role == Qt::ToolTipRole) {
        return plain_tooltip(QStringList{
            tr("In the order in which they ran. ● marks the origin."),
            are_floors ? tr("The largest distance within the module, in the selected step, as a "
                            "multiple of what rounding explains.")
                       : tr("The largest distance within the module, in the selected step: ‖A − B‖ "
                            "/ max(‖A‖, ‖B‖)."),
            tr("The same for the gradients."),
            tr("The distance of what leaves the module, over that of what enters it.")}[section]);
    }
    return role == Qt::DisplayRole
               ? QStringList{tr("Module"), are_floors ? tr("Floors") : tr("Distance"), "∇",
                             tr("Gain")}[section]
               : QVariant();
}

}  // namespace twinrun::ui
