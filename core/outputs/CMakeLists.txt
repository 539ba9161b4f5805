find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json 3.10 REQUIRED)

add_folder_library(outputs)
target_link_libraries(twinrun_outputs
    PUBLIC twinrun_pipeline
    PRIVATE twinrun_checkpoints Boost::headers PkgConfig::re2 nlohmann_json::nlohmann_json)
