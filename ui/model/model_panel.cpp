#include "ui/model/model_panel.h"

#include <QEvent>
#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QSortFilterProxyModel>
#include <QTreeView>

#include "core/report/wording/phrases.h"
#include "ui/actions.h"
#include "ui/layouts.h"
#include "ui/model/module_items.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

/// The tree of modules. It folds with the heat map, and follows the selected layer.
class ModuleView final : public QTreeView {
public:
    ModuleView(SessionView& view, QWidget* parent)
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
        setIndentation(fontMetrics().height() * 2 / 3);
        // Siblings differ in how their names begin, as lora_A.default and lora_B.default do.
        setTextElideMode(Qt::ElideRight);
        sortByColumn(ModuleItems::name, Qt::AscendingOrder);
        setSortingEnabled(true);
        header()->setStretchLastSection(false);
        header()->setSectionResizeMode(ModuleItems::name, QHeaderView::Stretch);
        for (const int column : {ModuleItems::value, ModuleItems::gradient, ModuleItems::gain}) {
            setColumnWidth(column, fontMetrics().horizontalAdvance(
                                       column == ModuleItems::value ? "Distance" : "0.0000") +
                                       10);
        }

        connect(&view, &SessionView::results_changed, this, &ModuleView::show_layers);
        connect(&view.map(), &ModelMap::layers_changed, this, &ModuleView::show_layers);
        for (const auto signal : {&SessionView::step_changed, &SessionView::detail_changed,
                                  &SessionView::gains_changed}) {
            connect(&view, signal, this, &ModuleView::show_step);
        }
        connect(&view, &SessionView::selection_changed, this, &ModuleView::show_selection);
        connect(this, &QTreeView::expanded, this,
                [this](const QModelIndex& at) { fold(at, true); });
        connect(this, &QTreeView::collapsed, this,
                [this](const QModelIndex& at) { fold(at, false); });
    }

    /// Shows only the modules whose names have that text, unfolded.
    void search_for(const QString& text) {
        const QScopedValueRollback following(is_following_, true);
        is_searching_ = !text.isEmpty();
        sorted_->setFilterFixedString(text);
        show_folding();
        show_selection();
    }

protected:
    void changeEvent(QEvent* event) override {
        QTreeView::changeEvent(event);
        if (event->type() == QEvent::PaletteChange) {
            show_step();
        }
    }

    void resizeEvent(QResizeEvent* event) override {
        QTreeView::resizeEvent(event);
        show_columns();
        const QScopedValueRollback following(is_following_, true);
        if (isExpanded(currentIndex().parent())) {
            scrollTo(currentIndex());
        }
    }

    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override {
        QTreeView::currentChanged(current, previous);
        if (!is_following_ && current.isValid()) {
            view_->select_module(view_->step(), std::string(path_of(current)));
        }
    }

private:
    void show_layers() {
        const QScopedValueRollback following(is_following_, true);
        items_->show_layers();
        show_columns();
        show_folding();
        show_step();
    }

    /// In a narrow panel, the gains give way to the names of a deep model.
    void show_columns() {
        constexpr int shortest_name = 12;
        const ModuleTree& tree = items_->tree();
        std::vector<int> depths(tree.size());
        for (ModuleTree::Id id = 1; id < tree.size(); ++id) {
            depths[id] = depths[tree[id].parent] + 1;
        }
        const int needed = std::ranges::max(depths) * indentation() +
                           3 * fontMetrics().horizontalAdvance("Distance") +
                           shortest_name * fontMetrics().horizontalAdvance('0');
        for (const auto column : {ModuleItems::value, ModuleItems::gradient, ModuleItems::gain}) {
            setColumnHidden(
                column, !items_->has(column) || (column == ModuleItems::gain && width() < needed));
        }
    }

    void show_folding() {
        if (is_searching_) {
            expandAll();
            return;
        }
        const ModuleTree& tree = items_->tree();
        const OpenModules& open = view_->map().layers().open;
        const auto is_open = [&](ModuleTree::Id id) {
            return std::ranges::all_of(path_to(tree[id].path),
                                       [&](std::string_view path) { return open.contains(path); });
        };
        for (ModuleTree::Id id = 1; id < tree.size(); ++id) {
            // Skip hidden rows, since asking for one makes the proxy sort its siblings.
            const ModuleTree::Node& node = tree[id];
            if (node.children.empty() ||
                (node.parent != ModuleTree::root && !is_open(node.parent))) {
                continue;
            }
            if (const QModelIndex index = shown_index(id); isExpanded(index) != is_open(id)) {
                // Otherwise Qt lays out all rows again after each of thousands of changes.
                scheduleDelayedItemsLayout();
                setExpanded(index, is_open(id));
            }
        }
    }

    void show_step() {
        const QScopedValueRollback following(is_following_, true);
        items_->show_step(palette());
        if (sorted_->sortColumn() != ModuleItems::name) {
            sorted_->sort(sorted_->sortColumn(), sorted_->sortOrder());
        }
    }

    void show_selection() {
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

    void fold(const QModelIndex& index, bool is_open) {
        if (!is_following_ && !is_searching_) {
            view_->map().set_open(path_of(index), is_open);
        }
    }

    [[nodiscard]] const std::string& path_of(const QModelIndex& index) const {
        return items_->tree()[sorted_->mapToSource(index).internalId()].path;
    }

    [[nodiscard]] QModelIndex shown_index(ModuleTree::Id id) const {
        return sorted_->mapFromSource(items_->index_of(id));
    }

    SessionView* view_;
    ModuleItems* items_;
    QSortFilterProxyModel* sorted_;
    bool is_searching_ = false;
    bool is_following_ = false;  ///< Set while the program, not the user, changes the tree.
};

/// A link's target is "block" or "layer", so that it never holds text from a file.
QString link_to_first(const std::vector<Gain>& gains, const QString& kind) {
    constexpr qsizetype longest_name = 60;
    const Gain& gain = gains.front();
    // A long name may be broken after each dot.
    const QString name =
        to_qt(gain.module).right(longest_name).toHtmlEscaped().replace('.', ".&#8203;");
    return QObject::tr("%1 <a href='%1'>%2</a> (%3 in step %4)")
        .arg(kind, name, to_qt(short_factor(gain.factor())), QString::number(gain.step));
}

QLabel* make_amplifiers_label(SessionView& view, QWidget* parent) {
    auto* label = new QLabel(parent);
    label->setObjectName("amplifiers");
    label->setTextFormat(Qt::RichText);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    label->setContentsMargins(6, 2, 4, 2);
    label->hide();
    QObject::connect(&view, &SessionView::results_changed, label, [&view, label] {
        const auto [blocks, layers] =
            view.results() != nullptr ? view.results()->amplifiers : Amplifiers();
        QStringList links{blocks.empty() ? "" : link_to_first(blocks, "block"),
                          layers.empty() ? "" : link_to_first(layers, "layer")};
        links.removeAll("");
        label->setText(QObject::tr("<b>Amplified most</b> by %1.").arg(links.join(" and ")));
        label->setVisible(!links.isEmpty());
    });
    QObject::connect(label, &QLabel::linkActivated, label, [&view](const QString& kind) {
        const auto& [blocks, layers] = view.results()->amplifiers;
        const Gain& gain = (kind == "block" ? blocks : layers).front();
        view.select_module(gain.step, gain.module);
    });
    return label;
}

}  // namespace

QWidget* make_model_panel(SessionView& view) {
    auto* panel = new QWidget;
    auto* tree = new ModuleView(view, panel);
    QLineEdit* search = make_search_field("module_search", QObject::tr("Search modules"), panel);
    auto* bar = make_layout<QHBoxLayout>(nullptr, {4, 2, 4, 2});
    bar->addWidget(search);
    auto* layout = make_layout<QVBoxLayout>(panel, {}, 0);
    layout->addWidget(make_amplifiers_label(view, panel));
    layout->addLayout(bar);
    layout->addWidget(tree, 1);
    QObject::connect(search, &QLineEdit::textChanged, tree, &ModuleView::search_for);
    QObject::connect(&view, &SessionView::first_difference_wanted, search, &QLineEdit::clear);

    add_action(panel, "find_module", QObject::tr("&Find"), Qt::Key_Slash, [&view, search] {
        emit view.panel_wanted("model");
        QMetaObject::invokeMethod(search, [search] { search->setFocus(); }, Qt::QueuedConnection);
    });
    add_action(panel, "unfold_all", QObject::tr("&Unfold All"), Qt::SHIFT | Qt::Key_U,
               [&view] { view.map().choose_open(OpenModules{std::string(every_module)}); });
    add_action(panel, "fold_back", QObject::tr("Fold &Back"), Qt::SHIFT | Qt::Key_F,
               [&view] { view.map().choose_open({}); });
    // This pins the layer's row of the heat map, which may be a whole module.
    add_action(panel, "pin_curve", QObject::tr("&Pin or Unpin Its Curve"), Qt::Key_K, [&view] {
        if (const auto layer = view.layer()) {
            const LayerKey& key = view.detail()->layers[*layer].key;
            const auto row = view.map().layers().row_of(key);
            view.map().toggle_curve(row ? view.map().layers().rows[*row].key : key);
        }
    });
    panel->setContextMenuPolicy(Qt::ActionsContextMenu);
    return panel;
}

}  // namespace twinrun::ui
