find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_library(twinrun_report STATIC
    csv.cpp inspection.cpp json.cpp plots.cpp results.cpp sentences.cpp setups.cpp text_report.cpp)
target_link_libraries(twinrun_report
    PUBLIC twinrun_analysis twinrun_plan
    PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
