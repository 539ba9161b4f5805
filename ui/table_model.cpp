#include "ui/table_model.h"

#include <QHeaderView>
#include <QTreeView>

#include "ui/qt_text.h"

namespace twinrun::ui {

TableModel::TableModel(QList<Column> columns, QObject* parent)
    : QAbstractTableModel(parent), columns_(std::move(columns)) {}

void TableModel::show_rows(std::size_t count, Cells cells) {
    beginResetModel();
    rows_ = static_cast<int>(count);
    cells_ = std::move(cells);
    endResetModel();
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : rows_;
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(columns_.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const QVariant value = cells_(index.row(), index.column(), role);
    return role == Qt::ToolTipRole && value.isValid() ? plain_tooltip(value.toString()) : value;
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columns_.size()) {
        return {};
    }
    if (role == Qt::ToolTipRole && !columns_[section].help.isEmpty()) {
        return plain_tooltip(columns_[section].help);
    }
    return role == Qt::DisplayRole ? columns_[section].title : QVariant();
}

QTreeView* make_table(const QString& name, QAbstractItemModel* model, const QList<int>& widths,
                      QWidget* parent) {
    auto* table = new QTreeView(parent);
    table->setObjectName(name);
    table->setModel(model);
    table->setFrameShape(QFrame::NoFrame);
    table->setRootIsDecorated(false);
    table->setItemsExpandable(false);
    table->setUniformRowHeights(true);
    table->setAllColumnsShowFocus(true);
    table->setTextElideMode(Qt::ElideMiddle);
    table->header()->setStretchLastSection(false);
    for (int column = 0; column < widths.size(); ++column) {
        if (widths[column] == 0) {
            table->header()->setSectionResizeMode(column, QHeaderView::Stretch);
        } else {
            table->setColumnWidth(column, table->fontMetrics().averageCharWidth() * widths[column]);
        }
    }
    return table;
}

void show_current(QTreeView* table, const QModelIndex& index) {
    if (index.row() == table->currentIndex().row()) {
        return;
    }
    const bool in_sight = table->viewport()->rect().contains(table->visualRect(index).bottomLeft());
    table->setAutoScroll(false);
    table->setCurrentIndex(index);
    table->setAutoScroll(true);
    if (!in_sight) {
        table->scrollTo(index, QAbstractItemView::PositionAtCenter);
    }
}

QColor tint(QColor colour, float share) {
    colour.setAlphaF(share);
    return colour;
}

}  // namespace twinrun::ui
