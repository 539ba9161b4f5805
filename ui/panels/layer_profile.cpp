#include "ui/panels/layer_profile.h"

#include <QPainter>
#include <QStyledItemDelegate>

#include "core/report/sentences.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/shades.h"
#include "ui/table.h"

namespace twinrun::ui {
namespace {

constexpr int shade_role = Qt::UserRole;
constexpr int bar_column = 3;

class BarDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        if (const QVariant shade = index.data(shade_role); shade.isValid()) {
            QRect bar = option.rect.adjusted(2, 3, -4, -3);
            bar.setWidth(3 + (bar.width() - 3) * shade.toInt() / shades::not_finite);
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
        return Decades{.lowest = -10}.shade_of(layer.distance.relative);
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

}  // namespace

QWidget* make_layer_profile(SessionView& view, const char* name) {
    auto* table = new Table(
        name, {{QObject::tr("Layer")},
               {QObject::tr("Tensor"), 18},
               {QObject::tr("Distance"), 15,
                QObject::tr("Relative: ‖A − B‖ / max(‖A‖, ‖B‖). “About” marks an estimate.")},
               {QObject::tr("1e-10 … 1"), 18, QObject::tr("The same on a log scale.")}});
    table->setItemDelegateForColumn(bar_column, new BarDelegate(table));

    QObject::connect(&view, &SessionView::detail_changed, table, [&view, table] {
        const auto& detail = view.detail();
        table->show_rows(detail ? detail->layers.size() : 0,
                         [detail](int row, int column, int role) {
                             return layer_cell(detail->layers[row], column, role);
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
