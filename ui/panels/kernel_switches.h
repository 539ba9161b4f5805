#pragma once

#include <QWidget>

#include "core/plan/catalog.h"
#include "core/plan/kernel_plan.h"

class QComboBox;
class QFormLayout;

namespace twinrun::ui {

/// A kernel switch for each run and each of some ops. Each `initial` is run A's plan and run B's,
/// or empty for the defaults.
class KernelSwitches final : public QWidget {
public:
    /// For the experiment's switchable ops.
    KernelSwitches(const ExperimentInfo& experiment, const std::vector<KernelPlan>& initial);

    /// For any program: one pair of switches for all ops, and a list from which to add single ones.
    explicit KernelSwitches(const std::vector<KernelPlan>& initial);

    /// Does nothing if the op has its switches already, or cannot be switched.
    void add_op(const std::string& op);

    /// Returns run A's plan, then run B's.
    [[nodiscard]] std::vector<KernelPlan> plans() const;

private:
    /// `op` is empty for all ops that have no switches of their own.
    void add_switches(const std::string& op, const QString& title, const QString& default_of_a);
    void choose(const std::string& op, std::size_t run, KernelMode mode);
    /// The portable kernels leave no op to switch.
    void enable_single_ops();

    QFormLayout* form_;
    std::map<std::string, std::array<QComboBox*, 2>> switches_;
};

}  // namespace twinrun::ui
