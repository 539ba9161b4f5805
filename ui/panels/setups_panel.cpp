#include "ui/panels/setups_panel.h"

#include "core/report/answer.h"
#include "ui/colours.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/table.h"

namespace twinrun::ui {
namespace {

QVariant setting_cell(const SettingDifference& setting, int column, int role) {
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
            return differs ? colours::tint(colours::orange, setting.picks_kernels ? 0.4F : 0.18F)
                           : QVariant();
        default:
            return {};
    }
}

}  // namespace

QWidget* make_setups_panel(SessionView& view) {
    auto* table = new Table(
        "setups", {{QObject::tr("Setting"), 27}, {QObject::tr("Run A")}, {QObject::tr("Run B")}});
    const auto shown = std::make_shared<std::vector<SettingDifference>>();
    QObject::connect(&view, &SessionView::results_changed, table, [&view, table, shown] {
        const Results* const results = view.results();
        auto rows =
            results != nullptr ? setups_side_by_side(*results) : std::vector<SettingDifference>();
        table->setColumnHidden(2, results != nullptr && results->runs.size() == 1);
        // Replacing the rows loses the scroll position, so do it only if they have changed.
        if (std::exchange(*shown, rows) != rows) {
            table->show_rows(rows.size(), [rows](int row, int column, int role) {
                return setting_cell(rows[row], column, role);
            });
        }
    });
    return table;
}

}  // namespace twinrun::ui
