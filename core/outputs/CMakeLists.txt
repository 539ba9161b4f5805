find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
set_target_properties(PkgConfig::re2 PROPERTIES INTERFACE_COMPILE_OPTIONS "")

add_folder_library(outputs)
target_link_libraries(twinrun_outputs
    PUBLIC twinrun_pipeline
    PRIVATE twinrun_checkpoints Boost::headers PkgConfig::re2 nlohmann_json::nlohmann_json)
