find_package(fmt REQUIRED)

add_folder_library(workflows GLUE)
target_link_libraries(twinrun_workflows PUBLIC twinrun_trials PRIVATE twinrun_session fmt::fmt)
