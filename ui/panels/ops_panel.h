#pragma once

#include <QWidget>

class QLabel;
class QLineEdit;
class QTreeView;

namespace twinrun::ui {

class ChoiceMenu;
class SessionView;
class TableModel;

/// The ops of the selected step in order, and the source of the selected one.
class OpsPanel final : public QWidget {
public:
    explicit OpsPanel(SessionView& view, QWidget* parent = nullptr);

private:
    void add_actions();
    void show_ops();
    void show_count();
    void show_selection();
    [[nodiscard]] bool is_wanted(std::size_t op, const QStringList& words) const;
    void select_next_origin();

    SessionView* view_;
    QLineEdit* search_;
    ChoiceMenu* filter_;
    QLabel* count_;
    TableModel* model_;
    QTreeView* table_;
    std::vector<std::size_t> rows_;  ///< The ops that pass the filter and the search.
    bool is_syncing_ = false;
};

}  // namespace twinrun::ui
