add_library(twinrun_launch STATIC
    child_process.cpp explain.cpp export_file.cpp export_plan.cpp exports.cpp fix.cpp guard.cpp
    launch_note.cpp live_run.cpp other_runs.cpp pipeline.cpp programs.cpp record.cpp
    record_request.cpp recovery.cpp run_files.cpp run_output.cpp run_request.cpp
    session_browser.cpp side_run.cpp source_lines.cpp stored_runs.cpp twins.cpp workspace.cpp)
target_link_libraries(twinrun_launch PUBLIC twinrun_report PRIVATE twinrun_import twinrun_session)
