find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_library(twinrun_report STATIC
    csv.cpp findings.cpp fix_sentences.cpp follow_up_json.cpp inspection.cpp json.cpp plots.cpp
    reproducer.cpp results.cpp sentences.cpp setups.cpp spread.cpp text_report.cpp)
target_link_libraries(twinrun_report
    PUBLIC twinrun_analysis twinrun_plan
    PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
