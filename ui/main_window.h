#pragma once

#include <QMainWindow>
#include <QSettings>

#include "ui/job_runner.h"
#include "ui/jobs.h"
#include "ui/menus.h"

class QStackedWidget;

namespace twinrun::ui {

class MessageBar;
class ProgressStrip;
class StartPage;
class VerdictBanner;
class Workbench;

/// Wires the start page, the menus and the panels to the jobs.
class MainWindow final : public QMainWindow {
public:
    /// New sessions are saved in `sessions_folder`, and the layout and theme in `settings_file`.
    MainWindow(std::filesystem::path sessions_folder, const std::filesystem::path& settings_file);
    ~MainWindow() override;

    /// Opens one session, or compares the runs in one or two other files.
    void open(const std::vector<std::filesystem::path>& files);

    enum class JobKind : std::uint8_t {
        opening,
        run,       ///< Runs what the Run panel's form describes.
        follow_up  ///< Works on the open session, which stays visible.
    };

    /// Starts a job, and opens its session when it ends.
    void start(const QString& activity, const SessionJob& job, JobKind kind = JobKind::opening);

    /// Whether no job runs and nothing is being read.
    [[nodiscard]] bool is_idle();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void lay_out();
    void add_themes();
    void connect_file_menu();
    void connect_other_menus();
    void connect_jobs();

    /// Returns false, and starts nothing, while another job runs.
    bool start_job(const QString& activity, const auto& work, const auto& take);
    void on(QAction* action, const auto& respond);
    [[nodiscard]] std::filesystem::path folder_to_browse() const;
    void take_session(const OpenSession& session, JobKind kind);
    void close_session();
    void begin_anew();
    void run();
    void delete_sessions(const QStringList& files);
    void show_state();
    void show_start_page(bool is_shown);
    void start_export(const ExportJob& job);
    void pin(const std::vector<std::filesystem::path>& files);

    std::filesystem::path sessions_folder_;
    QSettings settings_;
    SessionView view_;
    Menus menus_;
    MessageBar* message_;
    QStackedWidget* pages_;
    StartPage* start_page_;
    VerdictBanner* verdict_;
    Workbench* workbench_;
    ProgressStrip* progress_;
    /// The last opened session. It is shown again if a later job fails or is cancelled.
    OpenSession open_;
    /// Whether it comes from a run in this window, whose command the user typed or agreed to.
    bool is_command_agreed_ = false;
    std::filesystem::path previous_;  ///< The session that was open before it.
    JobRunner jobs_;
};

}  // namespace twinrun::ui
