#include "ui/panels/ops_panel.h"

#include <QLineEdit>
#include <QSplitter>
#include <QToolButton>

#include "core/analysis/paths/op_trail.h"
#include "core/plan/run_setup.h"
#include "core/process/programs.h"
#include "core/report/wording/phrases.h"
#include "core/view/source_lines.h"
#include "ui/actions.h"
#include "ui/layouts.h"
#include "ui/panels/code_view.h"
#include "ui/panels/op_cells.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

enum class OpFilter : std::uint8_t { all, differing, origins, one_run, reached, events };

bool passes_filter(OpFilter filter, OpMark mark) {
    switch (filter) {
        case OpFilter::differing:
            return mark != OpMark::equal && mark != OpMark::uncompared;
        case OpFilter::origins:
            return mark == OpMark::origin;
        case OpFilter::one_run:
            return mark == OpMark::only_a || mark == OpMark::only_b;
        default:
            return filter != OpFilter::events;
    }
}

/// These would bury the ops: libraries make dozens of events as they are imported, and `eval()`
/// makes one for each module.
bool is_routine(const Event& event) {
    const std::string& line = event.site.source.text();
    return event.kind == EventKind::mode || short_place(line) != line;
}

/// The lines around the selected line of source, from its file or from the session.
class SourceView final : public QWidget {
public:
    explicit SourceView(SessionView& view)
        : view_(&view),
          place_(make_plain_label("source_place", this)),
          text_(new CodeView("source", this)) {
        place_->setWordWrap(false);
        place_->setIndent(6);
        place_->setForegroundRole(QPalette::PlaceholderText);
        auto* layout = make_layout<QVBoxLayout>(this, {}, 1);
        layout->addWidget(place_);
        layout->addWidget(text_, 1);
        connect(&view, &SessionView::selection_changed, this, &SourceView::request_lines);
    }

    [[nodiscard]] QSize sizeHint() const override {
        return {200, place_->sizeHint().height() + text_->height_for(3)};
    }

private:
    void request_lines() {
        const std::string source = view_->place();
        if (std::exchange(source_, source) == source) {
            return;
        }
        if (source.empty()) {
            view_->reader().forget(&source_);
            show_lines({});
            return;
        }
        const std::vector<std::filesystem::path> folders{
            RunSetup(view_->results()->runs.front().info).folder, view_->path().parent_path(),
            project_folder()};
        const auto stored = view_->results()->stored_lines(source, 30, view_->run_of_place());
        view_->reader().request(
            &source_,
            [source, folders, stored] { return read_source_lines(source, folders, stored); },
            [this](const auto& lines) { show_lines(*lines); });
    }

    void show_lines(const std::optional<SourceLines>& lines) {
        if (!lines) {
            place_->setText(source_.empty()
                                ? ""
                                : tr("%1 (not on this machine)").arg(to_qt(short_place(source_))));
            place_->setToolTip({});
            text_->clear();
            return;
        }
        place_->setText(to_qt(short_place(source_)));
        place_->setToolTip(lines->file.empty()
                               ? tr("As it was when the program ran.")
                               : plain_tooltip(tr("%1, as it is now.").arg(to_qt(lines->file))));
        text_->show_excerpt(*lines);
    }

    SessionView* view_;
    QLabel* place_;
    CodeView* text_;
    std::string source_;
};

class OpsPanel final : public QWidget {
public:
    explicit OpsPanel(SessionView& view)
        : view_(&view),
          search_(make_search_field("op_search", tr("Search ops, modules, lines"), this)),
          filter_(new ChoiceMenu(this, "op_filter", tr("&Show Ops"),
                                 {tr("All"), tr("Differing"), tr("Origins"), tr("In one run"),
                                  tr("Reached"), tr("Events")},
                                 Qt::Key_O)),
          count_(make_plain_label("op_count", this)),
          table_(new Table("ops", op_columns(), this)) {
        count_->setWordWrap(false);
        count_->setMinimumWidth(0);
        count_->setForegroundRole(QPalette::PlaceholderText);

        auto* bar = make_layout<QHBoxLayout>(nullptr, {4, 2, 6, 2}, 4);
        bar->addWidget(search_, 1);
        bar->addWidget(filter_->make_button(this));
        bar->addWidget(count_);
        auto* splitter = new QSplitter(Qt::Vertical, this);
        splitter->addWidget(table_);
        splitter->addWidget(new SourceView(view));
        splitter->setStretchFactor(0, 1);
        auto* layout = make_layout<QVBoxLayout>(this, {}, 0);
        layout->addLayout(bar);
        layout->addWidget(splitter, 1);
        add_actions();
        filter_->entry(static_cast<int>(OpFilter::reached))
            ->setToolTip(tr("The ops that depend on the selected op's results."));
        table_->addActions(actions());
        table_->setContextMenuPolicy(Qt::ActionsContextMenu);

        connect(&view, &SessionView::detail_changed, this, [this] {
            // Another step has other ops, so the op that "Reached" started from is gone.
            if (filter_->current() == static_cast<int>(OpFilter::reached)) {
                filter_->set_current(0);
            }
            show_ops();
        });
        connect(&view, &SessionView::results_changed, this, &OpsPanel::show_count);
        connect(&view, &SessionView::selection_changed, this, &OpsPanel::show_selection);
        connect(&view, &SessionView::first_difference_wanted, this, [this] {
            search_->clear();
            filter_->entry(0)->trigger();
        });
        connect(search_, &QLineEdit::textChanged, this, &OpsPanel::show_ops);
        connect(search_, &QLineEdit::returnPressed, table_, qOverload<>(&QWidget::setFocus));
        connect(filter_, &ChoiceMenu::chosen, this, [this] {
            reached_from_ = view_->op();
            show_ops();
        });
        connect(table_, &Table::row_chosen, this, [this](int row) {
            if (rows_[row].is_event) {
                view_->select_event(rows_[row].index);
            } else {
                view_->select_op(rows_[row].index);
            }
        });
    }

private:
    struct Row {
        std::size_t index = 0;
        bool is_event = false;

        bool operator==(const Row&) const = default;
    };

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

    [[nodiscard]] std::vector<Row> wanted_rows(const StepDetail& detail) const {
        const auto filter = static_cast<OpFilter>(filter_->current());
        const QStringList words = search_->text().split(' ', Qt::SkipEmptyParts);
        const auto reached = filter == OpFilter::reached && reached_from_
                                 ? reached_from(detail, *reached_from_)
                                 : std::vector(detail.ops.size(), filter != OpFilter::reached);
        std::vector<Row> rows;
        std::size_t event = 0;
        const auto add_events_before = [&](std::size_t op) {
            for (; event < detail.events.size() && detail.events[event].before_op <= op; ++event) {
                const EventDetail& pair = detail.events[event];
                const bool is_notable = pair.differs || !is_routine(detail.record_of(pair)) ||
                                        event == view_->selected_event();
                const bool passes = filter == OpFilter::events ||
                                    (filter == OpFilter::all && (is_notable || !words.isEmpty())) ||
                                    (filter == OpFilter::differing && pair.differs);
                if (passes &&
                    (words.isEmpty() || matches("event " + describe_event(detail, event), words))) {
                    rows.push_back({event, true});
                }
            }
        };
        for (std::size_t op = 0; op < detail.ops.size(); ++op) {
            add_events_before(op);
            if (reached[op] && passes_filter(filter, detail.ops[op].mark) &&
                (words.isEmpty() || matches(searchable_text(detail, op), words))) {
                rows.push_back({op});
            }
        }
        add_events_before(detail.ops.size());
        return rows;
    }

    void show_ops() {
        const auto& detail = view_->detail();
        rows_ = detail ? wanted_rows(*detail) : std::vector<Row>();
        table_->show_rows(rows_.size(), [detail, rows = rows_](int row, int column, int role) {
            return (rows[row].is_event ? event_cell : op_cell)(*detail, rows[row].index, column,
                                                               role);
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
        const auto shown = std::ranges::count(rows_, false, &Row::is_event);
        count_->setText(
            tr("step %1: %2")
                .arg(detail->step)
                .arg(shown == std::ssize(detail->ops) ? all : tr("%1 of %2").arg(shown).arg(all)));
    }

    void show_selection() {
        const auto event = view_->selected_event();
        const auto row = std::ranges::find(
            rows_, Row{event.value_or(view_->op().value_or(SIZE_MAX)), event.has_value()});
        table_->show_current(row - rows_.begin());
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
    std::vector<Row> rows_;  ///< What passes the filter and the search.
    /// The op that was selected when the filter was chosen.
    std::optional<std::size_t> reached_from_;
};

}  // namespace

QWidget* make_ops_panel(SessionView& view) {
    return new OpsPanel(view);
}

}  // namespace twinrun::ui
