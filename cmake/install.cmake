# What is installed besides the programs and the probe, which install themselves.

# The window shows these sources, and the kit compiles some again. A build tree links to them.
set(kit_source "${kit}/source")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${kit_source}")
foreach(folder app core kernels)
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/${kit_source}/${folder}"
        SYMBOLIC)
endforeach()
file(GLOB_RECURSE shipped_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
    core/experiments/*.cpp core/experiments/*.h core/probe/*.cpp core/probe/*.h
    core/base/*.h core/plan/*.h core/trace/*.h kernels/*.h)
foreach(file IN LISTS shipped_sources ITEMS app/train_main.cpp)
    get_filename_component(folder "${file}" DIRECTORY)
    install(FILES "${file}" DESTINATION "${kit_source}/${folder}")
endforeach()

install(FILES README.md CHANGELOG.md DESTINATION share/doc/twinrun)
install(DIRECTORY docs examples DESTINATION share/doc/twinrun PATTERN __pycache__ EXCLUDE)
install(DIRECTORY resources/sample DESTINATION share/twinrun PATTERN __pycache__ EXCLUDE)
if(TWINRUN_WITH_TORCH AND NOT SKBUILD) # A wheel cannot hold a link.
    # For users' LibTorch programs. The link dangles until it is installed.
    file(CREATE_LINK "../${kit_source}" "${PROJECT_BINARY_DIR}/include-link" SYMBOLIC)
    install(FILES "${PROJECT_BINARY_DIR}/include-link" DESTINATION include RENAME twinrun)
endif()
if(TARGET twinrun-gui)
    install(FILES resources/twinrun.desktop DESTINATION share/applications)
    install(FILES resources/twinrun.svg DESTINATION share/icons/hicolor/scalable/apps)
endif()
