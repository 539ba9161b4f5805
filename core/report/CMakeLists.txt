find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_path(DYGRAPHS_DIR dygraph.min.js REQUIRED
    PATH_SUFFIXES share/javascript/dygraphs DOC "The dist folder of dygraphs 2")

# The HTML report carries its style and its scripts with it.
macro(read_asset variable file)
    file(READ "${file}" ${variable})
    string(REGEX REPLACE "(//|/\\*)# sourceMappingURL[^\n]*" "" ${variable} "${${variable}}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
endmacro()
read_asset(dygraphs_style "${DYGRAPHS_DIR}/dygraph.css")
read_asset(dygraphs_script "${DYGRAPHS_DIR}/dygraph.min.js")
read_asset(own_style page/report.css)
read_asset(own_script page/report.js)
configure_file(page/assets.cpp.in assets.cpp @ONLY)

add_folder_library(report)
target_sources(twinrun_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
target_link_libraries(twinrun_report
    PUBLIC twinrun_view twinrun_logs
    PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
