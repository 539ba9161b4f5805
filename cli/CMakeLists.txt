find_package(CLI11 2.1 REQUIRED)

add_library(twinrun_cli STATIC
    command_line.cpp commands.cpp console.cpp doctor.cpp record_options.cpp)
target_link_libraries(twinrun_cli PRIVATE twinrun_launch CLI11::CLI11)
