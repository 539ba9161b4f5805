#include "ui/panels/layer_profile.h"

#include <QPainter>
#include <QStyledItemDelegate>

#include "core/report/sentences.h"
#include "ui/colours.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/shades.h"
#include "ui/table.h"

namespace twinrun::ui {
namespace {

constexpr int shade_role = Qt::UserRole;
constexpr int floor_role = Qt::UserRole + 1;
constexpr int bar_column = 3;
constexpr Decades bar_scale{.lowest = -10};

class BarDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const QRect room = option.rect.adjusted(2, 0, -4, 0);
        const auto end_of = [&](int shade) {
            return room.left() + 2 + (room.width() - 3) * shade / shades::not_finite;
        };
        const QVariant floor = index.data(floor_role);
        if (floor.isValid()) {
            QRect band = room;
            band.setLeft(end_of(bar_scale.shade_of(floor.toDouble())));
            band.setRight(end_of(bar_scale.shade_of(floors_allowed * floor.toDouble())));
            painter->fillRect(band, colours::tint(colours::green, 0.4F));
        }
        if (const QVariant shade = index.data(shade_role); shade.isValid()) {
            const int margin = floor.isValid() ? room.height() / 3 : 3;
            QRect bar = room.adjusted(0, margin, 0, -margin);
            bar.setRight(end_of(shade.toInt()));
            painter->fillRect(bar, QColor(distance_colours(option.palette)[shade.toInt()]));
        }
    }
};

QString describe_distance(const LayerDetail& layer) {
    if (layer.records[0] && layer.records[1]) {
        return to_qt(describe(layer.distance));
    }
    return QObject::tr("only in %1").arg(to_qt(run_label(layer.records[0] ? 0 : 1)));
}

QVariant layer_cell(const LayerDetail& layer, int column, int role) {
    if (role == shade_role && layer.distance.differs()) {
        return bar_scale.shade_of(layer.distance.relative);
    }
    if (role == Qt::ToolTipRole) {
        return to_qt(describe(layer.key)) +
               (layer.distance.differs()
                    ? "\n‖A − B‖ = " + to_qt(short_number(layer.distance.absolute))
                    : "");
    }
    if (role != Qt::DisplayRole || column == bar_column) {
        return {};
    }
    return QStringList{to_qt(layer.key.name.text()),
                       to_qt(name_of(layer.key.role)).replace('_', ' '),
                       describe_distance(layer)}[column];
}

/// For a layer that was judged against a floor. It may have been paired with several in run B.
QVariant judged_cell(LayerDetail layer, const JudgedLayer& judged, int column, int role) {
    if (role == floor_role) {
        return judged.floor;
    }
    if (role == Qt::ToolTipRole) {
        return QObject::tr("%1\nFloor: %2\nDistance: %3 floors")
            .arg(to_qt(describe(layer.key)), to_qt(short_number(judged.floor)),
                 to_qt(short_number(judged.multiple())));
    }
    layer.records = {0, 0};
    layer.distance = {.measure = judged.measure, .relative = judged.distance};
    return layer_cell(layer, column, role);
}

std::unordered_map<LayerKey, JudgedLayer> judged_layers(const SessionView& view) {
    std::unordered_map<LayerKey, JudgedLayer> layers;
    if (const Results* const results = view.results();
        results != nullptr && results->rounding && view.detail()) {
        for (const JudgedLayer& judged : judged_in(*results, view.detail()->step)) {
            layers.emplace(results->rounding->floors.layers[judged.layer], judged);
        }
    }
    return layers;
}

}  // namespace

QWidget* make_layer_profile(SessionView& view, const char* name) {
    auto* table = new Table(
        name, {{QObject::tr("Layer")},
               {QObject::tr("Tensor"), 18},
               {QObject::tr("Distance"), 15,
                QObject::tr("Relative: ‖A − B‖ / max(‖A‖, ‖B‖). “About” marks an estimate.")},
               {QObject::tr("1e-10 … 1"), 18,
                QObject::tr("The same on a log scale. A green band is what rounding explains.")}});
    table->setItemDelegateForColumn(bar_column, new BarDelegate(table));

    QObject::connect(&view, &SessionView::detail_changed, table, [&view, table] {
        const auto& detail = view.detail();
        table->show_rows(detail ? detail->layers.size() : 0, [detail, judged = judged_layers(view)](
                                                                 int row, int column, int role) {
            const LayerDetail& layer = detail->layers[row];
            const auto found = judged.find(layer.key);
            return found == judged.end() ? layer_cell(layer, column, role)
                                         : judged_cell(layer, found->second, column, role);
        });
    });
    QObject::connect(&view, &SessionView::selection_changed, table,
                     [&view, table] { table->show_current(view.layer()); });
    QObject::connect(table, &Table::row_chosen, &view, [&view](int row) {
        view.select_layer(view.detail()->step, view.detail()->layers[row].key);
    });
    return table;
}

}  // namespace twinrun::ui
