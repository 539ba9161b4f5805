#include "ui/panels/kernel_switches.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QFormLayout>

#include "core/base/collect.h"
#include "core/plan/switchable_ops.h"
#include "core/results/results.h"
#include "ui/layouts.h"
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
            return QObject::tr("An emulated race: the same terms in a random order.");
        case KernelMode::portable:
            return QObject::tr(
                "twinrun's own arithmetic for all ops: the same bits on every machine.");
        case KernelMode::deterministic:
            break;
    }
    return QObject::tr("One writer per cell, in a fixed order: the same bits every time.");
}

QString heading_of(const std::string& op) {
    const SwitchableOp* const own = find_switchable_op(op);
    QString title = own != nullptr ? to_qt(own->title) : to_qt(op).remove("aten::");
    return own != nullptr ? title.replace(0, 1, title.front().toUpper()) : title;
}

QComboBox* make_switch(const std::string& op, const QString& by_default) {
    auto* choice = new QComboBox;
    choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    choice->addItem(by_default);
    for (const KernelMode mode : all_values<KernelMode>()) {
        const bool is_for_one_op = mode != KernelMode::portable &&
                                   (find_switchable_op(op) != nullptr || !races_on_purpose(mode));
        if (op.empty() || is_for_one_op) {
            const QString name = to_qt(name_of(mode));
            choice->addItem(
                mode == KernelMode::shuffled ? QObject::tr("%1 (emulated)").arg(name) : name, name);
            choice->setItemData(choice->count() - 1, help_for(mode), Qt::ToolTipRole);
        }
    }
    return choice;
}

}  // namespace

KernelSwitches::KernelSwitches(const ExperimentInfo& experiment,
                               const std::vector<KernelPlan>& initial)
    : form_(new QFormLayout(this)) {
    form_->setContentsMargins({});
    add_switches("", tr("All ops"), tr("racing (default)"));
    switches_[""][0]->setItemData(0, tr("atomic on a GPU, shuffled on a CPU."), Qt::ToolTipRole);
    for (std::size_t run = 0; run < initial.size(); ++run) {
        if (initial[run].is_portable() != (run > 0 && initial[0].is_portable())) {
            choose("", run, initial[run].others.value_or(KernelMode::stock));
        }
    }
    for (const std::string& op : experiment.switchable_ops) {
        add_switches(op, heading_of(op), tr("as all ops"));
        for (std::size_t run = 0; run < initial.size(); ++run) {
            if (run == 0 || initial[0].mode_of(op) != initial[1].mode_of(op)) {
                choose(op, run, initial[run].mode_of(op));
            }
        }
    }
}

KernelSwitches::KernelSwitches(const std::vector<KernelPlan>& initial) : form_(new QFormLayout) {
    auto* more = new QComboBox;
    more->setObjectName("add_switch");
    more->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    more->addItem(tr("Switch one op…"));
    auto ops = collect(switchable_ops(), &SwitchableOp::name);
    std::ranges::copy_if(delegated_ops(), std::back_inserter(ops),
                         [](const std::string& op) { return find_switchable_op(op) == nullptr; });
    for (const std::string& op : ops) {
        more->addItem(to_qt(op).remove("aten::"), to_qt(op));
    }
    more->view()->setMinimumWidth(more->view()->sizeHintForColumn(0) + 24);
    connect(more, &QComboBox::activated, this, [this, more] {
        add_op(more->currentData().toString().toStdString());
        more->setCurrentIndex(0);
    });
    auto* layout = make_layout<QVBoxLayout>(this, {});
    layout->addLayout(form_);
    layout->addWidget(more);

    add_switches("", tr("All ops"), tr("stock (default)"));
    for (std::size_t run = 0; run < initial.size(); ++run) {
        const KernelMode others = initial[run].others.value_or(KernelMode::stock);
        if (others !=
            (run == 0 ? KernelMode::stock : initial[0].others.value_or(KernelMode::stock))) {
            choose("", run, others);
        }
        for (const auto& [op, mode] : initial[run].by_op) {
            add_op(op);
            if (run == 0 || initial[0].mode_of(op) != mode) {
                choose(op, run, mode);
            }
            if (run == 0 && initial[1].mode_of(op) != mode) {
                choose(op, 1, initial[1].mode_of(op));
            }
        }
    }
}

void KernelSwitches::add_op(const std::string& op) {
    if (const std::string name = switch_name(op); !name.empty() && !switches_.contains(name)) {
        add_switches(name, heading_of(name), tr("as all ops"));
    }
}

void KernelSwitches::add_switches(const std::string& op, const QString& title,
                                  const QString& default_of_a) {
    QLabel* heading = make_plain_label({}, this);
    heading->setText(title);
    heading->setToolTip(to_qt(op));
    form_->addRow(heading);
    for (const std::size_t run : {0, 1}) {
        QComboBox* const choice = make_switch(op, run == 0 ? default_of_a : tr("same as run A"));
        choice->setObjectName(to_qt("kernel " + run_label(run) + " " + op).trimmed());
        form_->addRow(tr("Run %1").arg(to_qt(run_label(run))), switches_[op][run] = choice);
        if (op.empty()) {
            connect(choice, &QComboBox::currentIndexChanged, this, [this] { enable_single_ops(); });
        }
    }
    enable_single_ops();
}

void KernelSwitches::enable_single_ops() {
    const std::vector<KernelPlan> chosen = plans();
    for (const auto& [op, runs] : switches_) {
        for (const std::size_t run : {0, 1}) {
            runs[run]->setEnabled(op.empty() || !chosen[run].is_portable());
        }
    }
}

void KernelSwitches::choose(const std::string& op, std::size_t run, KernelMode mode) {
    QComboBox* const choice = switches_.at(op)[run];
    choice->setCurrentIndex(std::max(0, choice->findData(to_qt(name_of(mode)))));
}

std::vector<KernelPlan> KernelSwitches::plans() const {
    std::array<KernelPlan, 2> chosen;
    for (const auto& [op, runs] : switches_) {
        for (const std::size_t run : {0, 1}) {
            const std::string mode = runs[run]->currentData().toString().toStdString();
            if (!mode.empty()) {
                chosen[run] =
                    chosen[run].with(KernelPlan::parse(op.empty() ? mode : join({op, mode}, "=")));
            }
        }
    }
    // Run B keeps run A's choices for single ops, even where all its other ops have another mode.
    if (!chosen[1].is_portable()) {
        chosen[1].by_op.insert(chosen[0].by_op.begin(), chosen[0].by_op.end());
    }
    return {chosen[0], chosen[0].with(chosen[1])};
}

}  // namespace twinrun::ui
