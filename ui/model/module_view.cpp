#include "ui/model/module_view.h"

#include <QEvent>
#include <QHeaderView>
#include <QScopedValueRollback>

namespace twinrun::ui {

ModuleView::ModuleView(SessionView& view, QWidget* parent)
    : QTreeView(parent),
      view_(&view),
      items_(new ModuleItems(view, this)),
      sorted_(new QSortFilterProxyModel(this)) {
    sorted_->setSourceModel(items_);
    sorted_->setDynamicSortFilter(false);
    sorted_->setSortRole(ModuleItems::order_role);
    sorted_->setFilterRole(ModuleItems::path_role);
    sorted_->setFilterCaseSensitivity(Qt::CaseInsensitive);
    sorted_->setRecursiveFilteringEnabled(true);
    setObjectName("modules");
    setModel(sorted_);
    setFrameShape(QFrame::NoFrame);
    setUniformRowHeights(true);
    setIndentation(fontMetrics().height() * 3 / 4);
    setTextElideMode(Qt::ElideMiddle);
    sortByColumn(ModuleItems::name, Qt::AscendingOrder);
    setSortingEnabled(true);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(ModuleItems::name, QHeaderView::Stretch);
    for (const int column : {ModuleItems::value, ModuleItems::gradient, ModuleItems::gain}) {
        setColumnWidth(column, fontMetrics().horizontalAdvance("0.0000") + 8);
    }

    connect(&view, &SessionView::results_changed, this, &ModuleView::show_layers);
    connect(&view.map(), &ModelMap::layers_changed, this, &ModuleView::show_layers);
    for (const auto signal :
         {&SessionView::step_changed, &SessionView::detail_changed, &SessionView::gains_changed}) {
        connect(&view, signal, this, &ModuleView::show_step);
    }
    connect(&view, &SessionView::selection_changed, this, &ModuleView::show_selection);
    connect(this, &QTreeView::expanded, this, [this](const QModelIndex& at) { fold(at, true); });
    connect(this, &QTreeView::collapsed, this, [this](const QModelIndex& at) { fold(at, false); });
}

const std::string& ModuleView::path_of(const QModelIndex& index) const {
    return items_->tree()[sorted_->mapToSource(index).internalId()].path;
}

QModelIndex ModuleView::shown_index(ModuleTree::Id id) const {
    return sorted_->mapFromSource(items_->index_of(id));
}

void ModuleView::fold(const QModelIndex& index, bool is_open) {
    if (!is_following_ && !is_searching_) {
        view_->map().set_open(path_of(index), is_open);
    }
}

void ModuleView::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTreeView::currentChanged(current, previous);
    if (!is_following_ && current.isValid()) {
        view_->select_module(view_->step(), std::string(path_of(current)));
    }
}

void ModuleView::search_for(const QString& text) {
    const QScopedValueRollback following(is_following_, true);
    is_searching_ = !text.isEmpty();
    sorted_->setFilterFixedString(text);
    show_folding();
    show_selection();
}

void ModuleView::show_layers() {
    const QScopedValueRollback following(is_following_, true);
    items_->show_layers();
    for (const auto column : {ModuleItems::value, ModuleItems::gradient, ModuleItems::gain}) {
        setColumnHidden(column, !items_->has(column));
    }
    show_folding();
    show_step();
}

void ModuleView::show_folding() {
    if (is_searching_) {
        expandAll();
        return;
    }
    const ModuleTree& tree = items_->tree();
    const OpenModules& open = view_->map().layers().open;
    for (ModuleTree::Id id = 1; id < tree.size(); ++id) {
        // Only the rows in sight matter, and asking for another makes the proxy sort its siblings.
        const ModuleTree::Node& node = tree[id];
        if (node.children.empty() ||
            (node.parent != ModuleTree::root && !open.contains(tree[node.parent].path))) {
            continue;
        }
        if (const QModelIndex index = shown_index(id);
            isExpanded(index) != open.contains(node.path)) {
            // Without this, Qt would lay out all rows again after each of thousands of changes.
            scheduleDelayedItemsLayout();
            setExpanded(index, open.contains(node.path));
        }
    }
}

void ModuleView::show_step() {
    const QScopedValueRollback following(is_following_, true);
    items_->show_step(palette());
    if (sorted_->sortColumn() != ModuleItems::name) {
        sorted_->sort(sorted_->sortColumn(), sorted_->sortOrder());
    }
}

void ModuleView::show_selection() {
    const auto layer = view_->layer();
    if (!layer) {
        return;
    }
    const std::string& name = view_->detail()->layers[*layer].key.name.text();
    if (currentIndex().isValid() && is_within(name, path_of(currentIndex()))) {
        return;
    }
    QModelIndex nearest;
    for (const std::string_view module : path_to(name)) {
        const auto id = items_->tree().find(std::string(module));
        if (id && (!nearest.isValid() || isExpanded(nearest))) {
            nearest = shown_index(*id);
        }
    }
    const QScopedValueRollback following(is_following_, true);
    setCurrentIndex(nearest);
    scrollTo(nearest);
}

void ModuleView::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    const QScopedValueRollback following(is_following_, true);
    if (isExpanded(currentIndex().parent())) {
        scrollTo(currentIndex());
    }
}

void ModuleView::changeEvent(QEvent* event) {
    QTreeView::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        show_step();
    }
}

}  // namespace twinrun::ui
