#include "ui/panels/flow_panel.h"

#include <QToolButton>

#include "core/analysis/paths/op_trail.h"
#include "ui/actions.h"
#include "ui/colours.h"
#include "ui/layouts.h"
#include "ui/panels/op_cells.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

/// An input, or a result and one op that reads it.
struct Hop {
    OperandTrail operand;
    std::optional<std::size_t> op;

    [[nodiscard]] bool differs() const { return operand.differs.value_or(false); }

    /// A weight that no op of this step has written is as the step before left it.
    [[nodiscard]] bool leaves_the_step() const {
        return !op && !operand.is_result && operand.state;
    }
};

std::vector<Hop> hops_of(const StepDetail& detail, std::size_t op) {
    constexpr std::size_t most_readers = 20;
    std::vector<Hop> hops;
    for (OperandTrail& operand : trail_of(detail, op)) {
        const auto readers = std::exchange(operand.readers, {});
        if (readers.empty()) {
            hops.push_back({operand, operand.maker});
        }
        for (std::size_t at = 0; at < std::min(readers.size(), most_readers); ++at) {
            hops.push_back({operand, readers[at]});
        }
    }
    return hops;
}

QString shape_of(const OperandTrail& operand) {
    QStringList shapes;
    for (const Layout& layout : operand.layouts) {
        if (!layout.empty()) {
            shapes << to_qt(layout->text_without_strides());
        }
    }
    shapes.removeDuplicates();
    return shapes.join(" / ");
}

QString other_end_of(const StepDetail& detail, const Hop& hop) {
    if (const auto op = hop.op) {
        const OpRecord& record = detail.record_of(detail.ops[*op]);
        const QString name =
            (hop.operand.is_result ? "→ " : "← ") + to_qt(record.name.text()).remove("aten::");
        return record.site.module.empty()
                   ? name
                   : QObject::tr("%1 in %2").arg(name, to_qt(record.site.module.text()));
    }
    if (const auto state = hop.operand.state) {
        return (hop.operand.is_result ? "→ " : "← ") + to_qt(state->name.text());
    }
    return hop.operand.is_result ? QObject::tr("no op of this step reads it")
                                 : QObject::tr("from outside this step's ops");
}

QVariant hop_cell(const StepDetail& detail, const Hop& hop, int column, int role) {
    if (role == Qt::BackgroundRole && hop.differs()) {
        return colours::tint(colours::vermillion, 0.15F);
    }
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole) {
        return {};
    }
    const OperandTrail& operand = hop.operand;
    const QString mark = hop.differs() ? "≠" : "=";
    return QStringList{
        (operand.is_result ? QObject::tr("%1 result %2") : QObject::tr("%1 input %2"))
            .arg(operand.differs ? mark : "?")
            .arg(operand.number),
        shape_of(operand), other_end_of(detail, hop)}[column];
}

class FlowPanel final : public QWidget {
public:
    explicit FlowPanel(SessionView& view)
        : view_(&view),
          title_(make_plain_label("flow_title", this)),
          table_(new Table(
              "flow",
              {{tr("Tensor"), 13, tr("= equal in every bit\n≠ differs\n? not read in both runs")},
               {tr("Shape"), 24},
               {tr("Made by, or read by"), 0, tr("Click a row to go there.")}},
              this)),
          back_(add_action(this, "follow_back", tr("&Back to the Input That Differs"), Qt::Key_B,
                           [this] { follow(best_hop(false)); })),
          forward_(add_action(this, "follow_on", tr("&On to What It Reaches"),
                              Qt::SHIFT | Qt::Key_B, [this] { follow(best_hop(true)); })) {
        table_->viewport()->setCursor(Qt::PointingHandCursor);
        auto* bar = make_layout<QHBoxLayout>(nullptr, {6, 2, 4, 2}, 2);
        bar->addWidget(title_, 1);
        bar->addWidget(make_tool_button(back_, tr("← Back"), this), 0, Qt::AlignTop);
        bar->addWidget(make_tool_button(forward_, tr("On →"), this), 0, Qt::AlignTop);
        auto* layout = make_layout<QVBoxLayout>(this, {}, 0);
        layout->addLayout(bar);
        layout->addWidget(table_, 1);
        connect(&view, &SessionView::selection_changed, this, &FlowPanel::show_selection);
        for (const auto signal : {&QTreeView::clicked, &QTreeView::activated}) {
            connect(table_, signal, this, [this](const QModelIndex& index) {
                follow(std::cmp_less(index.row(), hops_.size()) ? &hops_[index.row()] : nullptr);
            });
        }
        show_selection();
    }

private:
    [[nodiscard]] bool leads_somewhere(const Hop& hop) const {
        return hop.op || (hop.leaves_the_step() && view_->step() > 0);
    }

    /// The differing hop whose op ran first, which is the shortest way to an origin.
    /// Null if the trail ends here.
    [[nodiscard]] const Hop* best_hop(bool is_result) const {
        const bool op_differs = std::ranges::any_of(hops_, &Hop::differs);
        const Hop* best = nullptr;
        for (const Hop& hop : hops_) {
            if (hop.operand.is_result == is_result && hop.differs() == op_differs &&
                leads_somewhere(hop) &&
                (best == nullptr || hop.op.value_or(SIZE_MAX) < best->op.value_or(SIZE_MAX))) {
                best = &hop;
            }
        }
        return best;
    }

    void follow(const Hop* hop) {
        if (hop == nullptr || !leads_somewhere(*hop)) {
            return;
        }
        if (const auto op = hop->op) {
            view_->select_op(*op);
        } else if (const auto state = hop->operand.state) {
            view_->select_layer(view_->detail()->step - 1, *state);
        }
    }

    void show_selection() {
        const auto& detail = view_->detail();
        hops_.clear();
        if (const auto op = view_->op()) {
            hops_ = hops_of(*detail, *op);
            title_->setText(tr("%1: %2").arg(
                to_qt(detail->record_of(detail->ops[*op]).name.text()).remove("aten::"),
                meaning_of(detail->ops[*op].mark)));
        } else if (const auto event = view_->selected_event()) {
            title_->setText(describe_event(*detail, *event));
        } else {
            title_->setText(tr("Select an op to follow its inputs and results."));
        }
        table_->show_rows(hops_.size(), [detail, hops = hops_](int row, int column, int role) {
            return hop_cell(*detail, hops[row], column, role);
        });
        back_->setEnabled(best_hop(false) != nullptr);
        forward_->setEnabled(best_hop(true) != nullptr);
    }

    SessionView* view_;
    QLabel* title_;
    Table* table_;
    QAction* back_;
    QAction* forward_;
    std::vector<Hop> hops_;
};

}  // namespace

QWidget* make_flow_panel(SessionView& view) {
    return new FlowPanel(view);
}

}  // namespace twinrun::ui
