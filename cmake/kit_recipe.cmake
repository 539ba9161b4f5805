# Writes kit.json, from which python/twinrun/kit builds the probe and the trainer for a PyTorch
# that it has not met, and gathers the archives that it names. No path in it is absolute.

# Puts these targets' archives into the kit, and sets `result` to their paths in it.
function(ship_archives result)
    set_target_properties(${ARGN} PROPERTIES
        ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${kit}/archives")
    add_dependencies(programs ${ARGN})
    install(TARGETS ${ARGN} ARCHIVE DESTINATION "${kit}/archives")
    list(TRANSFORM ARGN REPLACE ".+" "archives/$<TARGET_FILE_NAME:\\0>" OUTPUT_VARIABLE paths)
    set(${result} ${paths} PARENT_SCOPE)
endfunction()

function(write_kit_recipe)
    set(flags -std=c++20 -O2 -DNDEBUG -fPIC -w -ffp-contract=off)
    ship_archives(links twinrun_plan twinrun_trace twinrun_base twinrun_kernels)
    list(APPEND links -fopenmp -ldl)
    ship_archives(trainer_links twinrun_idx)
    get_directory_property(has_zlib DIRECTORY core/experiments DEFINITION ZLIB_FOUND)
    if(has_zlib)
        list(APPEND trainer_links -l:libz.so.1) # Plain libz.so comes only with the headers.
    endif()

    # Three lists, which the kit compiles side by side, each as one file.
    file(GLOB_RECURSE core CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" core/probe/*.cpp)
    set(adapters ${core})
    set(portable ${core})
    list(FILTER core EXCLUDE REGEX "/adapters/|/portable/")
    list(FILTER portable INCLUDE REGEX /portable/)
    list(FILTER adapters INCLUDE REGEX /adapters/)
    file(GLOB_RECURSE trainer CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" core/experiments/*.cpp)
    list(FILTER trainer EXCLUDE REGEX /idx_file)
    list(APPEND trainer app/train_main.cpp)

    foreach(list flags links core adapters portable trainer trainer_links)
        list(TRANSFORM ${list} REPLACE ".+" "\"\\0\"")
        list(JOIN ${list} ", " ${list})
    endforeach()
    if(TWINRUN_WITH_TORCH)
        file(SHA256 "${torch_folder}/version.py" torch_build)
    endif()
    get_filename_component(compiler "${CMAKE_CXX_COMPILER}" NAME)
    file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/${kit}/kit.json" CONTENT "{
  \"torch\": \"${torch_build}\",
  \"compiler\": \"${compiler}\",
  \"flags\": [${flags}],
  \"links\": [${links}],
  \"core\": [${core}],
  \"adapters\": [${adapters}],
  \"portable\": [${portable}],
  \"trainer\": [${trainer}],
  \"trainer_links\": [${trainer_links}]
}
")
    install(FILES "${PROJECT_BINARY_DIR}/${kit}/kit.json" DESTINATION "${kit}")
endfunction()

write_kit_recipe()
