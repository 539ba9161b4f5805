#include "ui/main_window.h"

#include <QClipboard>
#include <QDropEvent>
#include <QGuiApplication>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QScreen>
#include <QStackedWidget>

#include "core/base/collect.h"
#include "core/plan/run_setup.h"
#include "ui/actions.h"
#include "ui/confirm.h"
#include "ui/file_dialogs.h"
#include "ui/layouts.h"
#include "ui/panels/message_bar.h"
#include "ui/panels/progress_strip.h"
#include "ui/panels/setup_panel.h"
#include "ui/panels/verdict_banner.h"
#include "ui/qt_text.h"
#include "ui/start/cards.h"
#include "ui/start/start_page.h"
#include "ui/theme.h"
#include "ui/workbench.h"

namespace twinrun::ui {
namespace {

namespace fs = std::filesystem;

/// A race is best seen in its tensor, and so are checkpoints. Otherwise the evidence says more.
bool is_best_seen_in_a_tensor(const Results& results) {
    const Finding* const finding = results.finding();
    return finding != nullptr && results.logs() == nullptr &&
           (results.checkpoints() != nullptr ||
            (finding->is_in_a_kernel() && !finding->is_beyond_rounding()));
}

/// Logs and checkpoints have no ops.
QString list_panel_for(const Results& results) {
    return results.are_recordings() ? "ops" : "setups";
}

}  // namespace

MainWindow::MainWindow(fs::path sessions_folder, const fs::path& settings_file)
    : sessions_folder_(std::move(sessions_folder)),
      settings_(from_path(settings_file), QSettings::IniFormat),
      menus_(this, view_),
      message_(new MessageBar(this)),
      pages_(new QStackedWidget(this)),
      start_page_(new StartPage(this)),
      verdict_(new VerdictBanner(view_, menus_, this)),
      workbench_(new Workbench(view_, menus_, settings_.value("panels").toByteArray())),
      progress_(new ProgressStrip(menus_.stop, this)) {
    add_themes();
    lay_out();
    add_cards(*start_page_, menus_, *workbench_, [this] { begin_anew(); });
    connect(start_page_, &StartPage::session_chosen, this,
            [this](const fs::path& path) { open({path}); });
    connect(start_page_, &StartPage::deletion_wanted, this, &MainWindow::delete_sessions);
    connect_file_menu();
    connect_other_menus();
    connect_jobs();
    show_start_page(true);
    show_state();
}

MainWindow::~MainWindow() {
    delete takeCentralWidget();  // The panels must not outlive the view.
}

bool MainWindow::start_job(const QString& activity, const auto& work, const auto& take) {
    if (jobs_.is_busy()) {
        return false;
    }
    jobs_.start(work, take);
    message_->hide();
    progress_->show_waiting(activity);
    show_state();
    return true;
}

void MainWindow::lay_out() {
    const auto stack = [](QWidget* top, QWidget* rest) {
        auto* both = new QWidget;
        auto* layout = make_layout<QVBoxLayout>(both, {}, 1);
        layout->addWidget(top);
        layout->addWidget(rest, 1);
        return both;
    };
    pages_->addWidget(start_page_);
    pages_->addWidget(stack(verdict_, workbench_));
    setCentralWidget(stack(message_, pages_));
    setStatusBar(progress_);
    setAcceptDrops(true);
    resize(QSize(1600, 960).boundedTo(screen()->availableSize() - QSize(0, 30)));
    restoreGeometry(settings_.value("geometry").toByteArray());
}

void MainWindow::add_themes() {
    auto* themes =
        new ChoiceMenu(menus_.window, "theme", tr("&Theme"),
                       {tr("System"), tr("Light"), tr("Dark")}, Qt::CTRL | Qt::SHIFT | Qt::Key_T);
    themes->set_current(
        std::clamp(settings_.value("theme").toInt(), 0, static_cast<int>(Theme::dark)));
    apply_theme(static_cast<Theme>(themes->current()));
    connect(themes, &ChoiceMenu::chosen, this, [this](int theme) {
        settings_.setValue("theme", theme);
        apply_theme(static_cast<Theme>(theme));
    });
}

void MainWindow::on(QAction* action, const auto& respond) {
    connect(action, &QAction::triggered, this, respond);
}

fs::path MainWindow::folder_to_browse() const {
    return open_.browser ? open_.path.parent_path() : sessions_folder_;
}

void MainWindow::connect_file_menu() {
    on(menus_.start_page, [this](bool is_checked) { show_start_page(is_checked); });
    on(menus_.open, [this] {
        ask_for_runs(this, folder_to_browse(),
                     [this](const std::vector<fs::path>& files) { open(files); });
    });
    on(menus_.previous, [this] { open({previous_}); });
    on(menus_.paste, [this] {
        start(tr("Comparing…"),
              std::bind_front(paste_job, QGuiApplication::clipboard()->text().toStdString(),
                              sessions_folder_));
    });
    on(menus_.open_sample,
       [this] { start(tr("Opening…"), std::bind_front(sample_job, sessions_folder_ / "sample")); });
    on(menus_.save_as, [this] {
        ask_where_to_save(this, open_.path.filename(), [this](const fs::path& path) {
            start_job(tr("Saving…"), std::bind_front(save_job, open_.path, path),
                      [this](const OpenSession& copy) {
                          add_recent_session(settings_, open_ = copy);
                          view_.switch_to_copy(copy);
                      });
        });
    });
    for (const auto& entry : menus_.exports) {
        on(entry.second, [this, plot = entry.first] {
            ask_how_to_export(this, workbench_->plan_export(plot), [this](const ExportPlan& plan) {
                start_export(std::bind_front(export_job, plan));
            });
        });
    }
    on(menus_.export_report, [this] {
        ask_where_to_report(this, open_.path, [this](const fs::path& output) {
            ExportPlan plan = workbench_->plan_export(Plot::summary);
            plan.output = output;
            start_export(std::bind_front(export_job, plan));
        });
    });
    on(menus_.delete_session, [this] { delete_sessions({from_path(open_.path)}); });
    on(menus_.export_reproducer, [this] {
        ask_for_new_folder(this, open_.path.stem() += "-reproducer",
                           [this](const fs::path& folder) {
                               start_export(std::bind_front(reproducer_job, open_.path, folder));
                           });
    });
}

void MainWindow::connect_other_menus() {
    on(menus_.run, [this] { run(); });
    on(menus_.stop, [this] { jobs_.stop(); });
    for (const auto& [action, job] : {std::pair{menus_.explain, &explain_job},
                                      {menus_.fix, &fix_job},
                                      {menus_.weigh, &weigh_job}}) {
        on(action, [this, job = job] {
            ask_to_run_again(this, *open_.browser->results(), is_command_agreed_,
                             [this, job, session = open_](const SecretValues& secrets) {
                                 start(tr("Starting…"),
                                       std::bind_front(job, session, secrets, sessions_folder_),
                                       JobKind::follow_up);
                             });
        });
    }
    on(menus_.first_difference, [this] {
        const bool is_log = view_.results()->logs() != nullptr;
        workbench_->reveal(is_log ? list_panel_for(*view_.results()) : "tensor");
        workbench_->reveal(is_log ? "findings" : list_panel_for(*view_.results()));
    });
    on(menus_.pin, [this] {
        view_.pin(open_);
        progress_->showMessage(tr("Run or open another session to see both."), 6000);
    });
    on(menus_.pin_file, [this] {
        ask_for_sessions(this, tr("Add sessions to the divergence plot"), folder_to_browse(),
                         [this](const std::vector<fs::path>& files) { pin(files); });
    });
}

void MainWindow::connect_jobs() {
    connect(&jobs_, &JobRunner::progressed, this,
            [this](const std::shared_ptr<const Results>& results) {
                if (view_.path().empty()) {
                    view_.show_live(results);
                }
                progress_->show_progress(*results);
            });
    connect(&jobs_, &JobRunner::printed, this, [this](const QString& lines) {
        workbench_->output().appendPlainText(lines);
        verdict_->set_last_output(lines.section('\n', -1));
    });
    connect(&jobs_, &JobRunner::stage_changed, progress_, &ProgressStrip::show_stage);
    connect(&jobs_, &JobRunner::stage_changed, verdict_, &VerdictBanner::set_last_output);
    connect(&jobs_, &JobRunner::share_done_changed, progress_, &ProgressStrip::show_share);
    connect(&jobs_, &JobRunner::failed, message_, &MessageBar::show_error);
    connect(&view_.reader(), &ReadQueue::failed, message_, &MessageBar::show_error);
    connect(&jobs_, &JobRunner::ended, this, [this] {
        verdict_->set_activity({});
        if (!open_.browser) {
            view_.show_nothing();
        } else if (view_.path().empty()) {
            view_.show_stored(open_);
            if (workbench_->output().document()->isEmpty()) {
                workbench_->show_stored_output(*view_.results());
            }
        }
        progress_->show_session(open_);
        show_state();
    });
    connect(&view_, &SessionView::comparison_wanted, this, &MainWindow::open, Qt::QueuedConnection);
    connect(&view_, &SessionView::results_changed, this, &MainWindow::show_state);
    connect(&view_, &SessionView::inspection_changed, this, &MainWindow::show_state);
}

void MainWindow::open(const std::vector<fs::path>& files) {
    start(files.size() == 1 ? tr("Opening…") : tr("Comparing…"),
          std::bind_front(open_job, files, sessions_folder_));
}

void MainWindow::run() {
    const Setup setup = workbench_->setup().setup();
    const auto go = [this, setup](const SecretValues& secrets) {
        verdict_->set_allows_rounding(setup.allows_rounding);
        start(tr("Starting…"), std::bind_front(run_job, setup, secrets, sessions_folder_),
              JobKind::run);
    };
    if (setup.foreign_commands.isEmpty()) {
        go({});
    } else {
        ask_to_run(this, setup.foreign_commands, setup.folder, go);
    }
}

void MainWindow::start(const QString& activity, const SessionJob& job, JobKind kind) {
    const auto take = [this, kind](const OpenSession& session) { take_session(session, kind); };
    if (start_job(activity, job, take) && kind != JobKind::follow_up) {
        verdict_->set_activity(activity);
        workbench_->output().clear();
        view_.show_nothing();
        show_start_page(false);
    }
}

void MainWindow::take_session(const OpenSession& session, JobKind kind) {
    if (open_.browser && open_.path != session.path) {
        previous_ = open_.path;
    }
    open_ = session;
    is_command_agreed_ = kind != JobKind::opening;
    add_recent_session(settings_, session);
    const Results& results = *session.browser->results();
    if (kind == JobKind::run) {
        workbench_->setup().follow_run(results);
    } else {
        workbench_->setup().load_from_session(results);
    }
    // An experiment is there to be run again with another switch, so its form stays in front.
    const bool has_a_map = results.first_difference() != nullptr &&
                           has_plot(results, Plot::layers) &&
                           RunSetup(results.runs.front().info).experiment.empty();
    if (has_a_map) {
        workbench_->reveal("model");
    }
    workbench_->reveal(list_panel_for(results));
    workbench_->reveal(
        is_best_seen_in_a_tensor(results) && kind != JobKind::follow_up ? "tensor" : "findings");
    if (kind == JobKind::follow_up) {
        view_.show_nothing();
    }
}

void MainWindow::close_session() {
    open_ = {};
    view_.show_nothing();
    workbench_->output().clear();
    progress_->show_session(open_);
}

/// The last verdict would read as the answer to the new question, so its session is closed.
void MainWindow::begin_anew() {
    if (open_.browser && !jobs_.is_busy()) {
        previous_ = open_.path;
        close_session();
    }
    show_start_page(false);
}

void MainWindow::delete_sessions(const QStringList& files) {
    ask_to_delete(this, files, [this](const QStringList& failures) {
        if (std::error_code error; open_.browser && !exists(open_.path, error)) {
            // A deleted file keeps its disk space until it is closed.
            close_session();
        }
        view_.unpin_deleted();
        show_start_page(true);
        if (!failures.isEmpty()) {
            message_->show_error(failures.join('\n'));
        }
    });
}

void MainWindow::pin(const std::vector<fs::path>& files) {
    start_job(tr("Opening…"), std::bind_front(growth_job, files),
              [this](const std::vector<OpenSession>& sessions) {
                  for (const OpenSession& session : sessions) {
                      view_.pin(session);
                  }
              });
}

void MainWindow::start_export(const ExportJob& job) {
    start_job(tr("Exporting…"), job, [this](const fs::path& output) {
        progress_->showMessage(tr("Exported %1").arg(to_qt(output)), 6000);
    });
}

void MainWindow::show_state() {
    menus_.enable_for(jobs_.is_busy(), view_);
    menus_.previous->setEnabled(!jobs_.is_busy() && !previous_.empty());
    workbench_->setup().set_editable(!jobs_.is_busy());
    setWindowTitle(view_.path().empty() ? "twinrun"
                                        : to_qt(view_.path().filename()) + " – twinrun");
}

void MainWindow::show_start_page(bool is_shown) {
    if (is_shown) {
        start_page_->show_recent(recent_sessions(settings_, sessions_folder_));
    }
    pages_->setCurrentIndex(is_shown ? 0 : 1);
    menus_.start_page->setChecked(is_shown);
    setFocus();  // A focused text field would swallow the arrow keys and one-letter shortcuts.
}

bool MainWindow::is_idle() {
    return !jobs_.is_busy() && view_.reader().is_idle();
}

void MainWindow::closeEvent(QCloseEvent* /*event*/) {
    settings_.setValue("geometry", saveGeometry());
    settings_.setValue("panels", workbench_->arrangement());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    const QList<QUrl> urls = event->mimeData()->urls();
    if (!jobs_.is_busy() && !urls.isEmpty() && std::ranges::all_of(urls, &QUrl::isLocalFile)) {
        event->setDropAction(Qt::CopyAction);  // After a move, the sender would delete the files.
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    const auto files = collect(event->mimeData()->urls(),
                               [](const QUrl& url) { return to_path(url.toLocalFile()); });
    event->setDropAction(Qt::CopyAction);
    event->accept();
    open(files);
}

}  // namespace twinrun::ui
