if(TWINRUN_WITH_TORCH)
    add_subdirectory(device)
endif()
if(NOT TWINRUN_TESTS)
    return()
endif()

find_package(GTest REQUIRED)

# Its fibers and its preloading do not go with the sanitizers.
if(TWINRUN_WITH_TORCH AND NOT TWINRUN_SANITIZE)
    add_subdirectory(simulated_gpu)
endif()

add_library(twinrun_test_support STATIC support/fake_run.cpp support/scratch_folder.cpp)
target_link_libraries(twinrun_test_support PUBLIC twinrun_trace GTest::gmock)

# CTest starts the suites that take the most seconds first, so that no core waits at the end.
function(start_early test seconds)
    set_tests_properties(${test} PROPERTIES COST ${seconds})
endfunction()

# All test programs but those that train, which take long to compile.
add_custom_target(core-tests)

# add_folder_test(FOLDER [LIBRARIES NAME…] [LAUNCHER WORD…] [OPTIONS WORD…])
# One program and one CTest entry a folder: loading LibTorch for each case would take minutes.
function(add_folder_test folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;LAUNCHER;OPTIONS")
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    add_executable(test-${folder} ${sources})
    compile_in_batches(test-${folder})
    # Unoptimised tests compile in half the time, and the code that they test stays optimised.
    # Checking the tests' own code for undefined behaviour would take a third longer to compile.
    target_compile_options(test-${folder} PRIVATE -O0 -fno-sanitize=undefined)
    target_link_libraries(test-${folder} PRIVATE twinrun_test_support ${arg_LIBRARIES} GTest::gtest_main)
    add_test(NAME ${folder} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:test-${folder}> --gtest_brief=1 ${arg_OPTIONS})
    if(NOT folder MATCHES "^(experiments|ui)$")
        add_dependencies(core-tests test-${folder})
    endif()
    set_tests_properties(${folder} PROPERTIES FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endfunction()

add_folder_test(kernels LIBRARIES twinrun_kernels)
add_folder_test(trace)
add_folder_test(base)
add_folder_test(plan LIBRARIES twinrun_plan)
add_folder_test(analysis LIBRARIES twinrun_analysis)
if(TWINRUN_WITH_TORCH)
    add_folder_test(probe LIBRARIES twinrun_kernel_cases twinrun_analysis)
    add_folder_test(experiments LIBRARIES twinrun_experiments twinrun_analysis)
endif()
if(TWINRUN_WITH_CLI)
    add_folder_test(report LIBRARIES twinrun_report)
    add_folder_test(outputs LIBRARIES twinrun_outputs)
    add_folder_test(secrets LIBRARIES twinrun_secrets)
    add_subdirectory(fuzz)
    add_folder_test(logs LIBRARIES twinrun_report)
    add_folder_test(tensors LIBRARIES twinrun_checkpoints twinrun_logs twinrun_analysis)
    find_package(HDF5 REQUIRED COMPONENTS C)
    add_folder_test(session LIBRARIES twinrun_session HDF5::HDF5)
    add_folder_test(workflows LIBRARIES twinrun_workflows)
    add_folder_test(options LIBRARIES twinrun_cli)
endif()

set(TWINRUN_TEST_PYTHON /usr/bin/python3 CACHE STRING "A Python with pytest and h5py")
set(forked_python "${CMAKE_CURRENT_SOURCE_DIR}/forks/python")
# Put before a command, this lets `forked_python` work in it. Under pytest, conftest.py does that.
set(with_forks "${TWINRUN_TEST_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/forks/dispatcher.py" "${torch_python}")

set(TWINRUN_TRAINER "" CACHE FILEPATH "Another build's twinrun-train, to test the window without LibTorch")
if(TARGET twinrun_ui AND (TWINRUN_WITH_TORCH OR TWINRUN_TRAINER))
    find_package(Qt6 REQUIRED COMPONENTS Test)
    if(TWINRUN_WITH_TORCH)
        add_folder_test(ui LIBRARIES twinrun_ui Qt6::Test LAUNCHER ${with_forks})
    else()
        file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
        file(CREATE_LINK "${TWINRUN_TRAINER}" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/twinrun-train" SYMBOLIC)
        # The tests that record a script need the probe.
        add_folder_test(ui LIBRARIES twinrun_ui Qt6::Test
            OPTIONS --gtest_filter=-*Script*:*SecondCommand*:*ACrash*)
    endif()
    start_early(ui 60)
    add_dependencies(test-ui programs)
    target_compile_definitions(test-ui PRIVATE TWINRUN_PYTHON="${forked_python}")
    add_executable(twinrun-window-benchmark ui/benchmark.cpp)
    target_link_libraries(twinrun-window-benchmark PRIVATE twinrun_ui twinrun_session)
endif()
if(NOT TWINRUN_WITH_TORCH OR NOT TWINRUN_WITH_CLI)
    return()
endif()

# add_pytest(NAME SECONDS FOLDER [MARKED EXPRESSION] [LAUNCHER WORD…])
function(add_pytest name seconds folder)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "MARKED" "LAUNCHER")
    add_test(NAME ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMAND ${arg_LAUNCHER}
        "${TWINRUN_TEST_PYTHON}" -m pytest -q --tb=short -p no:cacheprovider -m "${arg_MARKED}" tests/${folder})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
        "TWINRUN_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};TWINRUN_PYTHON=${torch_python}")
    start_early(${name} ${seconds})
endfunction()

if(NOT TARGET twinrun_ui)
    # The other suites draw pictures or run the built-in experiments.
    add_pytest(scripts-sanitized 100 scripts MARKED sanitized)
    add_dependencies(core-tests twinrun twinrun_probe_shared)
    return()
endif()

add_library(cluster-disk MODULE support/cluster_disk.cpp)
target_link_libraries(cluster-disk PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(cluster-disk PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
# As a user's program would be built: against the shared library and the probe's header.
add_executable(libtorch-example scripts/programs/libtorch_example.cpp)
target_link_libraries(libtorch-example PRIVATE twinrun_probe_shared LibTorch::cpu)
target_compile_options(libtorch-example PRIVATE -O0)

add_pytest(cli 250 cli)
add_pytest(scripts 200 scripts MARKED "not searches and not needs_library")
add_pytest(scripts-searches 700 scripts MARKED searches)
add_pytest(scripts-libraries 80 scripts MARKED "needs_library and not searches")
# A sanitized probe loads only into the tests' own Python.
if(NOT TWINRUN_SANITIZE)
    add_pytest(install 220 install) # That long only with TWINRUN_OTHER_PYTHON.
endif()

if(TARGET twinrun_simulated_ops)
    set(simulate "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/twinrun-simulate-gpu")
    add_pytest(gpu 100 gpu LAUNCHER "${simulate}")
    add_pytest(gpu-scripts 100 scripts MARKED "not cpu_only and not searches"
        LAUNCHER "${simulate}" env "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/scripts/on_gpu")
    foreach(stage twins kernels portable sanitizer timings)
        add_test(NAME gpu-check-${stage} COMMAND ${with_forks} "${simulate}"
            "${PROJECT_SOURCE_DIR}/scripts/device_check.sh" "${PROJECT_BINARY_DIR}" ${stage})
        start_early(gpu-check-${stage} 40)
    endforeach()
endif()
