#pragma once

#include <QTreeView>
#include <functional>

namespace twinrun::ui {

/// A read-only table whose cells are worked out when they are shown, so that replacing thousands of
/// rows costs nothing.
class Table final : public QTreeView {
    Q_OBJECT

public:
    struct Column {
        QString title;
        int width = 0;  ///< In characters. With 0, the column takes the room that the others leave.
        QString help;
        bool holds_modules = false;
    };
    using Cells = std::function<QVariant(int row, int column, int role)>;

    Table(const QString& name, const QList<Column>& columns, QWidget* parent = nullptr);

    /// `cells` is called later, so it must own what it reads. Tooltips are shown as plain text.
    void show_rows(std::size_t count, Cells cells);

    /// Selects a row, and scrolls to it if it is out of sight. A row past the last selects none.
    void show_current(std::size_t row);

signals:
    /// The user has selected a row. `show_rows` and `show_current` never emit this.
    void row_chosen(int row);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    class Model;

    void bring_current_into_sight();

    Model* model_;
    bool is_updating_ = false;
    bool was_scrolled_ = false;  ///< By the user, since `show_current`.
};

}  // namespace twinrun::ui
