# No GoogleTest here: this part also builds on a GPU machine with only CMake and PyTorch.
add_compile_options(-O0) # It only sets cases up; the kernels that it times stay optimised.

add_library(twinrun_kernel_cases STATIC
    benchmark_cases.cpp fingerprint_checks.cpp kernel_case.cpp kernel_checks.cpp random_cases.cpp
    roi_align_reference.cpp)
compile_in_batches(twinrun_kernel_cases)
target_link_libraries(twinrun_kernel_cases PUBLIC twinrun_probe)

add_executable(twinrun-device-check benchmark.cpp main.cpp)
compile_in_batches(twinrun-device-check)
target_link_libraries(twinrun-device-check PRIVATE twinrun_kernel_cases twinrun_analysis)
add_dependencies(twinrun-device-check programs)
# For scripts/device_check.sh.
file(WRITE "${PROJECT_BINARY_DIR}/torch-python" "${torch_python}")

add_test(NAME device-check
    COMMAND "${PROJECT_SOURCE_DIR}/scripts/device_check.sh" cpu "${PROJECT_BINARY_DIR}")
