#include "ui/panels/kernel_switches.h"

#include <QComboBox>
#include <QFormLayout>

#include "core/plan/switchable_ops.h"
#include "core/report/results.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

QString help_for(KernelMode mode) {
    switch (mode) {
        case KernelMode::stock:
            return QObject::tr("PyTorch's own kernel.");
        case KernelMode::atomic:
            return QObject::tr("A real race: threads add into shared cells as they arrive.");
        case KernelMode::shuffled:
            return QObject::tr("An emulated race: the same terms in a drawn order.");
        case KernelMode::deterministic:
            break;
    }
    return QObject::tr("One writer a cell, in a fixed order: the same bits every time.");
}

}  // namespace

KernelSwitches::KernelSwitches(const ExperimentInfo& experiment,
                               const std::vector<KernelPlan>& initial) {
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    for (const std::string& op : experiment.switchable_ops) {
        QString title = to_qt(find_switchable_op(op)->title);
        auto* heading = new QLabel(title.replace(0, 1, title.front().toUpper()), this);
        heading->setToolTip(to_qt(op));
        form->addRow(heading);
        for (const std::size_t run : {0, 1}) {
            switches_[op][run] = make_switch(op, run);
            if (!initial.empty() &&
                (run == 0 || initial[0].mode_of(op) != initial[1].mode_of(op))) {
                switches_[op][run]->setCurrentIndex(1 + static_cast<int>(initial[run].mode_of(op)));
            }
            form->addRow(tr("Run %1").arg(to_qt(run_label(run))), switches_[op][run]);
        }
    }
}

QComboBox* KernelSwitches::make_switch(const std::string& op, std::size_t run) {
    auto* choice = new QComboBox(this);
    choice->setObjectName(to_qt("kernel " + run_label(run) + " " + op));
    choice->addItem(run == 0 ? tr("racing (default)") : tr("same as run A"));
    if (run == 0) {
        choice->setItemData(0, tr("atomic on a GPU, shuffled on a CPU."), Qt::ToolTipRole);
    }
    for (const KernelMode mode : all_values<KernelMode>()) {
        const QString name = to_qt(name_of(mode));
        choice->addItem(mode == KernelMode::shuffled ? tr("%1 (emulated)").arg(name) : name, name);
        choice->setItemData(choice->count() - 1, help_for(mode), Qt::ToolTipRole);
    }
    return choice;
}

std::vector<KernelPlan> KernelSwitches::plans() const {
    std::array<KernelPlan, 2> chosen;
    for (const auto& [op, runs] : switches_) {
        for (const std::size_t run : {0, 1}) {
            if (const QString mode = runs[run]->currentData().toString(); !mode.isEmpty()) {
                chosen[run].by_op[op] = parse_enum<KernelMode>(mode.toStdString(), "kernel mode");
            }
        }
    }
    return {chosen[0], chosen[0].with(chosen[1])};
}

}  // namespace twinrun::ui
