find_package(fmt REQUIRED)

add_folder_library(workflows)
compile_in_batches(twinrun_workflows)
target_link_libraries(twinrun_workflows PUBLIC twinrun_trials PRIVATE twinrun_session fmt::fmt)
