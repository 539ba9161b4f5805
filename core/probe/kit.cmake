# The probe's part of lib/twinrun/: a shared library for Python and for users' LibTorch programs, and
# the bootstrap that loads it.
add_library(twinrun_probe_shared SHARED $<TARGET_OBJECTS:twinrun_probe>)
target_link_libraries(twinrun_probe_shared PRIVATE twinrun_probe)
set_target_properties(twinrun_probe_shared PROPERTIES
    OUTPUT_NAME twinrun_probe LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${kit}")
add_dependencies(programs twinrun_probe_shared)
install(TARGETS twinrun_probe_shared LIBRARY DESTINATION "${kit}")

file(GLOB_RECURSE bootstrap CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" python/*.py)
foreach(file IN LISTS bootstrap)
    configure_file("${file}" "${PROJECT_BINARY_DIR}/${kit}/${file}" COPYONLY)
    get_filename_component(folder "${file}" DIRECTORY)
    install(FILES "${file}" DESTINATION "${kit}/${folder}")
endforeach()
