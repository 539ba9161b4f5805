#pragma once

#include <QAbstractTableModel>
#include <functional>

class QTreeView;

namespace twinrun::ui {

/// A read-only table whose cells are worked out when they are shown, so that replacing thousands of
/// rows costs nothing.
class TableModel final : public QAbstractTableModel {
public:
    struct Column {
        QString title;
        QString help;
    };
    using Cells = std::function<QVariant(int row, int column, int role)>;

    TableModel(QList<Column> columns, QObject* parent);

    /// `cells` is called later, so it must own what it reads. Tooltips are shown as plain text.
    void show_rows(std::size_t count, Cells cells);

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                      int role) const override;

private:
    QList<Column> columns_;
    int rows_ = 0;
    Cells cells_;
};

/// Makes a flat view of whole rows. Widths are in characters; a column of width 0 takes the rest.
QTreeView* make_table(const QString& name, QAbstractItemModel* model, const QList<int>& widths,
                      QWidget* parent);

/// Selects a row, or none, and scrolls to it if it is out of sight.
void show_current(QTreeView* table, const QModelIndex& index);

/// Returns a translucent background colour, which suits both the light and the dark theme.
QColor tint(QColor colour, float share);

}  // namespace twinrun::ui
