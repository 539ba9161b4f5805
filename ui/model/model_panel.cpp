#include "ui/model/model_panel.h"

#include <QLineEdit>

#include "core/report/wording/phrases.h"
#include "ui/actions.h"
#include "ui/layouts.h"
#include "ui/model/module_view.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

/// A link's target is "block" or "layer", so that no text from a file stands in it.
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
    // What is pinned is the row of the heat map, which may be a whole module.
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
