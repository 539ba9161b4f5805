#include "ui/panels/setups_panel.h"

#include <QTreeView>

#include "core/report/setups.h"
#include "ui/colours.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/table_model.h"

namespace twinrun::ui {
namespace {

QVariant cell_of(const SettingDifference& setting, int column, int role) {
    const bool differs = setting.a != setting.b;
    const QStringList texts{(differs ? "≠ " : "") + to_qt(setting.name),
                            to_qt(setting.a.value_or("unset")), to_qt(setting.b.value_or("unset"))};
    switch (role) {
        case Qt::DisplayRole:
            return texts[column];
        case Qt::ToolTipRole:
            return texts[column] +
                   (setting.picks_kernels
                        ? QObject::tr("\nThis can change an op's result for the same inputs.")
                        : "");
        case Qt::BackgroundRole:
            return differs ? tint(colours::orange, setting.picks_kernels ? 0.4F : 0.18F)
                           : QVariant();
        default:
            return {};
    }
}

}  // namespace

QWidget* make_setups_panel(SessionView& view) {
    auto* model = new TableModel(
        {{QObject::tr("Setting")}, {QObject::tr("Run A")}, {QObject::tr("Run B")}}, nullptr);
    QTreeView* table = make_table("setups", model, {27, 0, 0}, nullptr);
    model->setParent(table);
    const auto shown = std::make_shared<std::vector<SettingDifference>>();
    QObject::connect(&view, &SessionView::results_changed, table, [&view, model, table, shown] {
        const Results* const results = view.results();
        auto rows =
            results != nullptr ? setups_side_by_side(*results) : std::vector<SettingDifference>();
        table->setColumnHidden(2, results != nullptr && results->runs.size() == 1);
        // A needless reset would lose the scroll position.
        if (std::exchange(*shown, rows) != rows) {
            model->show_rows(rows.size(), [rows](int row, int column, int role) {
                return cell_of(rows[row], column, role);
            });
        }
    });
    return table;
}

}  // namespace twinrun::ui
