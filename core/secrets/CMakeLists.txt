find_package(PkgConfig REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2) # core/outputs uses it too.
# Its flags name an older standard of C++, which would override ours.
set_target_properties(PkgConfig::re2 PROPERTIES INTERFACE_COMPILE_OPTIONS "")

add_folder_library(secrets)
target_link_libraries(twinrun_secrets PUBLIC twinrun_plan PRIVATE PkgConfig::re2)
