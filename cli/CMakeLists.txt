find_package(CLI11 2.1 REQUIRED)

add_folder_library(cli GLUE)
target_link_libraries(twinrun_cli PRIVATE twinrun_workflows CLI11::CLI11)
