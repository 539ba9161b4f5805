#pragma once

#include <QSortFilterProxyModel>
#include <QTreeView>

#include "ui/model/module_items.h"

namespace twinrun::ui {

/// The tree of modules. It folds with the heat map, and follows the selected layer.
class ModuleView final : public QTreeView {
public:
    ModuleView(SessionView& view, QWidget* parent);

    /// Shows only the modules whose names have that text, unfolded.
    void search_for(const QString& text);

protected:
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    void show_layers();
    void show_folding();
    void show_step();
    void show_selection();
    void fold(const QModelIndex& index, bool is_open);
    [[nodiscard]] const std::string& path_of(const QModelIndex& index) const;
    [[nodiscard]] QModelIndex shown_index(ModuleTree::Id id) const;

    SessionView* view_;
    ModuleItems* items_;
    QSortFilterProxyModel* sorted_;
    bool is_searching_ = false;
    bool is_following_ = false;  ///< What changes now is no choice of the user's.
};

}  // namespace twinrun::ui
