add_library(twinrun_launch STATIC
    child_process.cpp export_file.cpp export_plan.cpp exports.cpp live_run.cpp pipeline.cpp
    programs.cpp record.cpp run_output.cpp run_request.cpp session_browser.cpp source_lines.cpp
    stored_runs.cpp workspace.cpp)
target_link_libraries(twinrun_launch PUBLIC twinrun_report PRIVATE twinrun_session)
