find_package(PkgConfig REQUIRED)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

add_folder_library(private_files EXCLUDE ^preload/)
target_link_libraries(twinrun_private_files
    PUBLIC twinrun_plan PRIVATE PkgConfig::seccomp Threads::Threads)

# This library is loaded into every program of a run. So it brings no sanitizer with it, and no
# shared C++ library, which could hide the newer one of the user's environment.
file(GLOB preloaded CONFIGURE_DEPENDS preload/*.cpp view/*.cpp)
add_library(twinrun_files MODULE ${preloaded})
target_compile_options(twinrun_files PRIVATE
    -fno-sanitize=all -fno-exceptions -fvisibility=hidden -ffunction-sections -U_FORTIFY_SOURCE)
file(GENERATE OUTPUT exports.map CONTENT "{ local: _Z*; };\n")
target_link_options(twinrun_files PRIVATE
    -fno-sanitize=all -static-libstdc++ -static-libgcc
    "LINKER:--exclude-libs,ALL,--gc-sections,-z,now,--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
set_target_properties(twinrun_files PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${kit}")
add_dependencies(twinrun_private_files twinrun_files)
install(TARGETS twinrun_files LIBRARY DESTINATION "${kit}")
