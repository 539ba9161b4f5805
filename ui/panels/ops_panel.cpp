#include "ui/panels/ops_panel.h"

#include <QLineEdit>
#include <QSplitter>
#include <QToolButton>

#include "ui/actions.h"
#include "ui/layouts.h"
#include "ui/panels/op_cells.h"
#include "ui/panels/source_view.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

enum class OpFilter : std::uint8_t { all, differing, origins, one_run };

bool passes_filter(OpFilter filter, OpMark mark) {
    switch (filter) {
        case OpFilter::differing:
            return mark != OpMark::equal && mark != OpMark::uncompared;
        case OpFilter::origins:
            return mark == OpMark::origin;
        case OpFilter::one_run:
            return mark == OpMark::only_a || mark == OpMark::only_b;
        default:
            return true;
    }
}

class OpsPanel final : public QWidget {
public:
    explicit OpsPanel(SessionView& view)
        : view_(&view),
          search_(new QLineEdit(this)),
          filter_(new ChoiceMenu(this, "op_filter", tr("&Show Ops"),
                                 {tr("All"), tr("Differing"), tr("Origins"), tr("In one run")},
                                 Qt::Key_O)),
          count_(make_plain_label("op_count", this)),
          table_(new Table("ops", op_columns(), this)) {
        search_->setObjectName("op_search");
        search_->setPlaceholderText(tr("Search ops, modules, lines"));
        search_->setClearButtonEnabled(true);
        search_->setFocusPolicy(Qt::ClickFocus);
        count_->setWordWrap(false);
        count_->setMinimumWidth(0);
        count_->setForegroundRole(QPalette::PlaceholderText);

        auto* bar = make_layout<QHBoxLayout>(nullptr, {4, 2, 6, 2}, 4);
        bar->addWidget(search_, 1);
        bar->addWidget(filter_->make_button(this));
        bar->addWidget(count_);
        auto* splitter = new QSplitter(Qt::Vertical, this);
        splitter->addWidget(table_);
        splitter->addWidget(make_source_view(view));
        splitter->setStretchFactor(0, 1);
        auto* layout = make_layout<QVBoxLayout>(this, {}, 0);
        layout->addLayout(bar);
        layout->addWidget(splitter, 1);
        add_actions();

        connect(&view, &SessionView::detail_changed, this, &OpsPanel::show_ops);
        connect(&view, &SessionView::results_changed, this, &OpsPanel::show_count);
        connect(&view, &SessionView::selection_changed, this, &OpsPanel::show_selection);
        connect(&view, &SessionView::first_difference_wanted, this, [this] {
            search_->clear();
            filter_->entry(0)->trigger();
        });
        connect(search_, &QLineEdit::textChanged, this, &OpsPanel::show_ops);
        connect(search_, &QLineEdit::returnPressed, table_, qOverload<>(&QWidget::setFocus));
        connect(filter_, &ChoiceMenu::chosen, this, &OpsPanel::show_ops);
        connect(table_, &Table::row_chosen, this,
                [this](int row) { view_->select_op(rows_[row]); });
    }

private:
    void add_actions() {
        add_action(this, "find_op", tr("&Find"), QKeySequence::Find, [this] {
            parentWidget()->show();
            parentWidget()->raise();
            search_->setFocus();
            search_->selectAll();
        });
        add_action(this, "next_origin", tr("&Next Origin in This Step"), Qt::Key_N,
                   [this] { select_next_origin(); });
    }

    [[nodiscard]] bool is_wanted(std::size_t op, const QStringList& words) const {
        const StepDetail& detail = *view_->detail();
        if (!passes_filter(static_cast<OpFilter>(filter_->current()), detail.ops[op].mark)) {
            return false;
        }
        const QString text = words.isEmpty() ? "" : searchable_text(detail, op);
        return std::ranges::all_of(
            words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
    }

    void show_ops() {
        const auto& detail = view_->detail();
        const QStringList words = search_->text().split(' ', Qt::SkipEmptyParts);
        rows_.clear();
        for (std::size_t op = 0; detail && op < detail->ops.size(); ++op) {
            if (is_wanted(op, words)) {
                rows_.push_back(op);
            }
        }
        table_->show_rows(rows_.size(), [detail, rows = rows_](int row, int column, int role) {
            return op_cell(*detail, rows[row], column, role);
        });
        show_count();
        show_selection();
    }

    void show_count() {
        const auto& detail = view_->detail();
        if (!detail) {
            count_->setText(view_->is_live() ? tr("listed once the runs end") : "");
            return;
        }
        const QString all = to_qt(counted(std::ssize(detail->ops), "op"));
        count_->setText(tr("step %1: %2")
                            .arg(detail->step)
                            .arg(rows_.size() == detail->ops.size()
                                     ? all
                                     : tr("%1 of %2").arg(rows_.size()).arg(all)));
    }

    void show_selection() {
        const auto row = std::ranges::find(rows_, view_->op());
        table_->show_current(row == rows_.end() ? std::nullopt
                                                : std::optional<std::size_t>(row - rows_.begin()));
    }

    void select_next_origin() {
        const auto& detail = view_->detail();
        const std::size_t count = detail ? detail->ops.size() : 0;
        for (std::size_t ahead = 1; ahead <= count; ++ahead) {
            if (const std::size_t op = (view_->op().value_or(count - 1) + ahead) % count;
                detail->ops[op].mark == OpMark::origin) {
                view_->select_op(op);
                return;
            }
        }
    }

    SessionView* view_;
    QLineEdit* search_;
    ChoiceMenu* filter_;
    QLabel* count_;
    Table* table_;
    std::vector<std::size_t> rows_;  ///< The ops that pass the filter and the search.
};

}  // namespace

QWidget* make_ops_panel(SessionView& view) {
    return new OpsPanel(view);
}

}  // namespace twinrun::ui
