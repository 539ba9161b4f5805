find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_folder_library(report)
target_link_libraries(twinrun_report
    PUBLIC twinrun_analysis twinrun_logs twinrun_plan
    PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
