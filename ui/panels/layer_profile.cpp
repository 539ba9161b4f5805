#include "ui/panels/layer_profile.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QPainter>
#include <QStyledItemDelegate>

#include "core/report/wording/phrases.h"
#include "core/report/wording/tensors.h"
#include "ui/actions.h"
#include "ui/colours.h"
#include "ui/layouts.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/shades.h"
#include "ui/table.h"

namespace twinrun::ui {
namespace {

constexpr int shade_role = Qt::UserRole;
constexpr int floor_role = Qt::UserRole + 1;
constexpr int kind_column = 1;
constexpr int bar_column = 3;
constexpr int gain_column = 4;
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
        return to_qt(describe(layer.distance, "≈"));
    }
    return QObject::tr("only in %1").arg(to_qt(run_label(layer.records[0] ? 0 : 1)));
}

QVariant layer_cell(const LayerDetail& layer, int column, int role) {
    if (role == shade_role && layer.distance.differs()) {
        return bar_scale.shade_of(layer.distance.severity());
    }
    if (role == Qt::ToolTipRole) {
        return to_qt(layer.key.name.text()) +
               (layer.distance.differs() && layer.distance.is_known()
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
    if (const Results* const results = view.results(); results != nullptr && view.detail()) {
        for (const JudgedLayer& judged : judged_in(*results, view.detail()->step)) {
            layers.emplace(results->floors().layers[judged.layer], judged);
        }
    }
    return layers;
}

class LayerProfile final : public QWidget {
public:
    LayerProfile(SessionView& view, const char* name)
        : view_(&view),
          search_(make_search_field(QString(name) + "_search", tr("Search layers"), this)),
          table_(new Table(
              name,
              {{tr("Layer"), 0, tr("In the order of recording."), true},
               {tr("Tensor"), 18},
               {tr("Distance"), 13, tr("Relative: ‖A − B‖ / max(‖A‖, ‖B‖). ≈ marks an estimate.")},
               {"", 8,
                tr("From 1e-10 to 1, on a log scale. A green band is what rounding explains.")},
               {tr("Gain"), 9, tr("The distance of what leaves it, over that of what enters it.")}},
              this)) {
        table_->setItemDelegateForColumn(bar_column, new BarDelegate(table_));
        QHeaderView* const header = table_->header();
        header->setSectionsClickable(true);
        header->setSortIndicatorShown(true);
        header->setSortIndicator(0, Qt::AscendingOrder);
        auto* bar = make_layout<QHBoxLayout>(nullptr, {4, 2, 4, 2});
        bar->addWidget(search_);
        auto* layout = make_layout<QVBoxLayout>(this, {}, 0);
        layout->addLayout(bar);
        layout->addWidget(table_, 1);

        connect(&view, &SessionView::detail_changed, this, &LayerProfile::show_layers);
        connect(&view, &SessionView::gains_changed, this, &LayerProfile::show_layers);
        connect(&view, &SessionView::selection_changed, this, &LayerProfile::show_selection);
        connect(search_, &QLineEdit::textChanged, this, &LayerProfile::show_layers);
        connect(header, &QHeaderView::sortIndicatorChanged, this, [this] {
            show_layers();
            table_->scrollToTop();
        });
        connect(table_, &Table::row_chosen, this, [this](int row) {
            view_->select_layer(view_->detail()->step,
                                view_->detail()->layers[rows_[row].layer].key);
        });
    }

private:
    struct Row {
        std::size_t layer = 0;
        double gain = 0;  ///< 0 if it has none.
    };

    [[nodiscard]] std::vector<Row> wanted_rows(const StepDetail& detail) const {
        std::unordered_map<std::string_view, const Gain*> gains;
        for (const Gain& gain :
             view_->gains() ? std::span(*view_->gains()) : std::span<const Gain>()) {
            gains.emplace(gain.module, &gain);
        }
        const QStringList words = search_->text().split(' ', Qt::SkipEmptyParts);
        std::vector<Row> rows;
        for (std::size_t layer = 0; layer < detail.layers.size(); ++layer) {
            const LayerKey& key = detail.layers[layer].key;
            if (words.isEmpty() || matches(to_qt(describe(key)), words)) {
                const auto gain = gains.find(key.name.text());
                const bool is_its_pass =
                    gain != gains.end() && gain->second->phase == phase_of(key.role);
                rows.push_back({layer, is_its_pass ? gain->second->factor() : 0});
            }
        }
        return rows;
    }

    /// Distances and gains are sorted from the largest down, unless the order is reversed.
    void sort_rows(const StepDetail& detail) {
        const int column = table_->header()->sortIndicatorSection();
        const double sign = table_->header()->sortIndicatorOrder() == Qt::AscendingOrder ? 1 : -1;
        std::ranges::stable_sort(rows_, {}, [&](const Row& row) {
            const LayerDetail& layer = detail.layers[row.layer];
            const double distance = layer.distance.severity();
            return sign * std::array{static_cast<double>(row.layer),
                                     static_cast<double>(layer.key.role), -distance, -distance,
                                     -row.gain}
                              .at(column);
        });
    }

    void show_layers() {
        const auto& detail = view_->detail();
        rows_.clear();
        if (detail) {
            rows_ = wanted_rows(*detail);
            sort_rows(*detail);
            table_->setColumnHidden(kind_column, view_->results()->checkpoints() != nullptr);
        }
        table_->show_rows(rows_.size(),
                          [detail, rows = rows_, judged = judged_layers(*view_)](
                              int row, int column, int role) -> QVariant {
                              const auto [place, gain] = rows[row];
                              if (column == gain_column) {
                                  return role == Qt::DisplayRole && gain > 0
                                             ? to_qt(short_factor(gain))
                                             : QVariant();
                              }
                              const LayerDetail& layer = detail->layers[place];
                              const auto found = judged.find(layer.key);
                              return found == judged.end()
                                         ? layer_cell(layer, column, role)
                                         : judged_cell(layer, found->second, column, role);
                          });
        show_selection();
    }

    void show_selection() {
        const auto row = std::ranges::find(rows_, view_->layer(), &Row::layer);
        table_->show_current(row - rows_.begin());
    }

    SessionView* view_;
    QLineEdit* search_;
    Table* table_;
    std::vector<Row> rows_;
};

}  // namespace

QWidget* make_layer_profile(SessionView& view, const char* name) {
    return new LayerProfile(view, name);
}

}  // namespace twinrun::ui
