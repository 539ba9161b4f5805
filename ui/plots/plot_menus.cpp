#include "ui/plots/plot_menus.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <cmath>

#include "core/analysis/paths/module_tree.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

/// In a menu, "&" would pick a key and a tab would start the shortcut.
QString menu_text(std::string_view name) {
    return to_qt(std::string(name)).simplified().right(60).replace('&', "&&");
}

void add_pin(QMenu& menu, const QString& text, const LayerKey& key, ModelMap& map) {
    QAction* const pin = menu.addAction(text, &map, [&map, key] { map.toggle_curve(key); });
    pin->setCheckable(true);
    pin->setChecked(std::ranges::count(map.curves(), key) > 0);
}

}  // namespace

void add_row_actions(QMenu& menu, const MapRow& row, ModelMap& map) {
    const std::string& name = row.key.name.text();
    add_pin(menu, QObject::tr("Pin the Curve of %1").arg(menu_text(name)), row.key, map);
    if (row.is_folded) {
        menu.addAction(QObject::tr("Unfold It"), &map, [&map, name] { map.set_open(name, true); });
    }
    if (const auto path = path_to(name); path.size() > 1) {
        const std::string parent(path[path.size() - 2]);
        menu.addAction(QObject::tr("Fold %1").arg(menu_text(parent)), &map,
                       [&map, parent] { map.set_open(parent, false); });
    }
}

void add_series_actions(QMenu& menu, const Results& results, ModelMap& map,
                        const std::function<void(const std::string&)>& show) {
    constexpr std::size_t most_series = 100;
    const std::vector<ScalarSeries>& all = results.runs.front().losses;
    if (all.size() < 2) {
        return;
    }
    QMenu* const shown = menu.addMenu(QObject::tr("In Place of the Loss"));
    QMenu* const pinned = menu.addMenu(QObject::tr("Pin the Gap Of"));
    pinned->setEnabled(results.report.has_value());
    for (const ScalarSeries& series : std::span(all).first(std::min(all.size(), most_series))) {
        shown->addAction(menu_text(series.name), &map,
                         std::bind_front(show, &series == all.data() ? "" : series.name));
        add_pin(*pinned, menu_text(series.name), {LayerName(Symbol(series.name)), Role::loss}, map);
    }
}

void ask_for_colour_range(QWidget* parent, ModelMap& map) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Colour range"));
    auto* low = new QLineEdit(QString::number(map.layers().range.low));
    auto* high = new QLineEdit(QString::number(map.layers().range.high));
    low->setObjectName("lowest_colour");
    high->setObjectName("highest_colour");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    const QPushButton* const fit =
        buttons->addButton(QObject::tr("Fit the Data"), QDialogButtonBox::ResetRole);
    auto* form = new QFormLayout(dialog);
    form->addRow(QObject::tr("From distance"), low);
    form->addRow(QObject::tr("To"), high);
    form->addRow(buttons);

    const auto typed = [=] {
        return DistanceRange{low->text().toDouble(), high->text().toDouble()};
    };
    for (const QLineEdit* field : {low, high}) {
        QObject::connect(field, &QLineEdit::textChanged, dialog, [=] {
            const auto [from, to] = typed();
            buttons->button(QDialogButtonBox::Ok)
                ->setEnabled(from > 0 && to > from && std::isfinite(to));
        });
    }
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=, &map] {
        map.choose_range(typed());
        dialog->accept();
    });
    QObject::connect(fit, &QPushButton::clicked, dialog, [=, &map] {
        map.choose_range({});
        dialog->accept();
    });
    dialog->open();
}

}  // namespace twinrun::ui
