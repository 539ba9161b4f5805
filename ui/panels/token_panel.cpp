#include "ui/panels/token_panel.h"

#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QTableView>

#include "core/report/wording/phrases.h"
#include "ui/layouts.h"
#include "ui/names.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/shades.h"

namespace twinrun::ui {
namespace {

class TokenModel final : public QAbstractTableModel {
public:
    explicit TokenModel(QWidget* owner) : QAbstractTableModel(owner), owner_(owner) {}

    void show(TokenMap map) {
        beginResetModel();
        map_ = std::move(map);
        endResetModel();
    }

    [[nodiscard]] const TokenMap& map() const { return map_; }

    /// The cell at which the runs first part. It is invalid if they do not.
    [[nodiscard]] QModelIndex parting() const {
        const auto layer = std::ranges::find(map_.layers, map_.parts_in) - map_.layers.begin();
        const auto token = map_.parting_token();
        return token ? index(static_cast<int>(layer), static_cast<int>(*token)) : QModelIndex();
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(map_.layers.size());
    }

    [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(map_.tokens.size());
    }

    [[nodiscard]] QVariant data(const QModelIndex& cell, int role) const override {
        const auto distance = map_.distance(cell.row(), cell.column());
        if (role == Qt::BackgroundRole && distance) {
            const Shade shade = *distance > 0 ? Decades().shade_of(*distance) : shades::equal;
            return QColor(distance_colours(owner_->palette())[shade]);
        }
        if (role == Qt::ToolTipRole) {
            return plain_tooltip(to_qt(describe_cell(map_, cell.row(), cell.column())));
        }
        if (role == Qt::TextAlignmentRole) {
            return Qt::AlignCenter;
        }
        if (role == Qt::ForegroundRole) {
            return QColor(Qt::black);
        }
        return role == Qt::DisplayRole && cell == parting() ? "◆" : QVariant();
    }

    [[nodiscard]] QVariant headerData(int at, Qt::Orientation axis, int role) const override {
        if (role != Qt::DisplayRole) {
            return {};
        }
        if (axis == Qt::Horizontal) {
            return to_qt(label_of(map_.tokens.at(at)));
        }
        const QFontMetrics metrics = owner_->fontMetrics();
        return shorten_name(to_qt(map_.layers.at(at)), metrics, 34 * metrics.averageCharWidth());
    }

private:
    QWidget* owner_;
    TokenMap map_;
};

class Legend final : public QWidget {
public:
    Legend() { setFixedHeight(fontMetrics().height() + 4); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const QList<QRgb> colours = distance_colours(palette());
        const ScaleLegend legend{colours, {{tr("equal"), colours[shades::equal]}}, "1e-8", "1"};
        QPainter painter(this);
        legend.draw(painter, {0, 0, std::min(width(), legend.width(font(), 160)), height()});
    }
};

}  // namespace

QWidget* make_token_panel(SessionView& view) {
    auto* panel = new QWidget;
    auto* help = make_plain_label("token_help", panel);
    help->setText(token_map_help);
    help->setWordWrap(true);
    auto* table = new QTableView;
    auto* model = new TokenModel(table);
    table->setObjectName("token_map");
    table->setModel(model);
    table->setSelectionMode(QAbstractItemView::NoSelection);
    table->setFrameShape(QFrame::NoFrame);
    const int line = table->fontMetrics().height();
    table->verticalHeader()->setMinimumSectionSize(line);
    table->verticalHeader()->setDefaultSectionSize(line + 5);
    table->horizontalHeader()->setMinimumSectionSize(line);
    table->horizontalHeader()->setResizeContentsPrecision(0);
    auto* box = make_layout<QVBoxLayout>(panel, {6, 4, 6, 4}, 4);
    box->addWidget(help);
    box->addWidget(new Legend);
    box->addWidget(table);

    QObject::connect(&view, &SessionView::results_changed, panel, [=, &view] {
        const TokenMap* const map =
            view.results() != nullptr ? view.results()->token_map() : nullptr;
        model->show(map != nullptr ? *map : TokenMap());
        table->resizeColumnsToContents();
        // The table has its size only once the window has been laid out.
        QMetaObject::invokeMethod(
            table, [=] { table->scrollTo(model->parting(), QAbstractItemView::PositionAtCenter); },
            Qt::QueuedConnection);
    });
    QObject::connect(table, &QTableView::clicked, panel, [=, &view](const QModelIndex& cell) {
        view.select_module(view.step(), model->map().layers.at(cell.row()));
    });
    return panel;
}

}  // namespace twinrun::ui
