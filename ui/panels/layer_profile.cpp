#include "ui/panels/layer_profile.h"

#include <QBoxLayout>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <QTreeView>

#include "core/report/sentences.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/shades.h"
#include "ui/table_model.h"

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

QVariant cell_of(const LayerDetail& layer, int column, int role) {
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

LayerProfile::LayerProfile(SessionView& view, const QString& name, QWidget* parent)
    : QWidget(parent),
      view_(&view),
      model_(new TableModel(
          {{tr("Layer")},
           {tr("Tensor")},
           {tr("Distance"), tr("Relative: ‖A − B‖ / max(‖A‖, ‖B‖). “About” marks an estimate.")},
           {tr("1e-10 … 1"), tr("The same on a log scale.")}},
          this)),
      table_(make_table(name, model_, {0, 18, 15, 18}, this)) {
    table_->setItemDelegateForColumn(bar_column, new BarDelegate(this));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(table_);

    connect(&view, &SessionView::detail_changed, this, &LayerProfile::show_layers);
    connect(&view, &SessionView::selection_changed, this, &LayerProfile::show_selection);
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid() && !is_syncing_) {
                    view_->select_layer(view_->detail()->step,
                                        view_->detail()->layers[index.row()].key);
                }
            });
}

void LayerProfile::show_layers() {
    const QScopedValueRollback syncing(is_syncing_, true);
    const auto& detail = view_->detail();
    model_->show_rows(detail ? detail->layers.size() : 0, [detail](int row, int column, int role) {
        return cell_of(detail->layers[row], column, role);
    });
}

void LayerProfile::show_selection() {
    const QScopedValueRollback syncing(is_syncing_, true);
    const auto layer = view_->layer();
    show_current(table_, layer ? model_->index(static_cast<int>(*layer), 0) : QModelIndex());
}

}  // namespace twinrun::ui
