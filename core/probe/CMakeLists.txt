add_folder_library(probe)
target_link_libraries(twinrun_probe PUBLIC twinrun_plan twinrun_kernels LibTorch::cpu PRIVATE ${CMAKE_DL_LIBS})

if(TARGET LibTorch::cuda)
    target_link_libraries(twinrun_probe PRIVATE LibTorch::cuda)
endif()

# The same as a shared library, for Python and for users' LibTorch programs.
add_library(twinrun_probe_shared SHARED $<TARGET_OBJECTS:twinrun_probe>)
target_link_libraries(twinrun_probe_shared PRIVATE twinrun_probe)
set_target_properties(twinrun_probe_shared PROPERTIES
    OUTPUT_NAME twinrun_probe LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${kit}")
add_dependencies(programs twinrun_probe_shared)
install(TARGETS twinrun_probe_shared LIBRARY DESTINATION "${kit}")
