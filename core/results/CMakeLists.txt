add_folder_library(results)
find_package(nlohmann_json 3.10 REQUIRED)
target_link_libraries(twinrun_results
    PUBLIC twinrun_analysis twinrun_plan twinrun_secrets PRIVATE nlohmann_json::nlohmann_json)
