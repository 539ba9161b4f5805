#include "ui/table.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>

#include "ui/names.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

class Table::Model final : public QAbstractTableModel {
public:
    Model(QList<Column> columns, QObject* parent)
        : QAbstractTableModel(parent), columns_(std::move(columns)) {}

    void show_rows(std::size_t count, Cells cells) {
        beginResetModel();
        rows_ = static_cast<int>(count);
        cells_ = std::move(cells);
        endResetModel();
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : rows_;
    }

    [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(columns_.size());
    }

    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) {
            return {};
        }
        const QVariant value = cells_(index.row(), index.column(), role);
        return role == Qt::ToolTipRole && value.isValid() ? plain_tooltip(value.toString()) : value;
    }

    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                      int role) const override {
        if (orientation != Qt::Horizontal || section < 0 || section >= columns_.size()) {
            return {};
        }
        if (role == Qt::ToolTipRole && !columns_[section].help.isEmpty()) {
            return plain_tooltip(columns_[section].help);
        }
        return role == Qt::DisplayRole ? columns_[section].title : QVariant();
    }

private:
    QList<Column> columns_;
    int rows_ = 0;
    Cells cells_;
};

Table::Table(const QString& name, const QList<Column>& columns, QWidget* parent)
    : QTreeView(parent), model_(new Model(columns, this)) {
    setObjectName(name);
    setModel(model_);
    setFrameShape(QFrame::NoFrame);
    setRootIsDecorated(false);
    setItemsExpandable(false);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setTextElideMode(Qt::ElideMiddle);
    header()->setStretchLastSection(false);
    for (int column = 0; column < columns.size(); ++column) {
        if (columns[column].holds_modules) {
            setItemDelegateForColumn(column, new NameDelegate(this));
        }
        if (columns[column].width == 0) {
            header()->setSectionResizeMode(column, QHeaderView::Stretch);
        } else {
            setColumnWidth(column, fontMetrics().averageCharWidth() * columns[column].width);
        }
    }
    connect(verticalScrollBar(), &QScrollBar::actionTriggered, this,
            [this] { was_scrolled_ = true; });
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid() && !is_updating_) {
                    emit row_chosen(index.row());
                }
            });
}

void Table::show_rows(std::size_t count, Cells cells) {
    const QScopedValueRollback updating(is_updating_, true);
    model_->show_rows(count, std::move(cells));
}

void Table::show_current(std::size_t row) {
    const QModelIndex index = model_->index(static_cast<int>(row), 0);
    const QScopedValueRollback updating(is_updating_, true);
    setAutoScroll(false);
    setCurrentIndex(index);
    setAutoScroll(true);
    was_scrolled_ = false;
    bring_current_into_sight();
}

void Table::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    // A row is often selected before the panels have got their sizes.
    if (!was_scrolled_) {
        bring_current_into_sight();
    }
}

void Table::bring_current_into_sight() {
    if (currentIndex().isValid() &&
        !viewport()->rect().contains(visualRect(currentIndex()).bottomLeft())) {
        scrollTo(currentIndex(), QAbstractItemView::PositionAtCenter);
    }
}

}  // namespace twinrun::ui
