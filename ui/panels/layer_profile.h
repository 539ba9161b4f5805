#pragma once

#include <QWidget>

class QTreeView;

namespace twinrun::ui {

class SessionView;
class TableModel;

/// Each layer's distance in the selected step, in the order in which they were recorded.
class LayerProfile final : public QWidget {
public:
    /// `name` is the table's object name.
    LayerProfile(SessionView& view, const QString& name, QWidget* parent = nullptr);

private:
    void show_layers();
    void show_selection();

    SessionView* view_;
    TableModel* model_;
    QTreeView* table_;
    bool is_syncing_ = false;
};

}  // namespace twinrun::ui
