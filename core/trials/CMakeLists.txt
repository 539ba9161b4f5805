find_package(nlohmann_json 3.10 REQUIRED)

add_folder_library(trials GLUE)
target_link_libraries(twinrun_trials
    PUBLIC twinrun_outputs twinrun_process twinrun_store
    PRIVATE twinrun_session nlohmann_json::nlohmann_json)
