# The simulated GPU, for the CUDA 13 wheel of PyTorch. It takes CUDA's headers from the packages that
# come with that wheel: NVIDIA's has all but the folder crt/, and Triton's has that.
cmake_path(GET torch_folder PARENT_PATH packages)
set(real_runtime "${packages}/nvidia/cu13/lib/libcudart.so.13")
set(cuda_headers "${packages}/nvidia/cu13/include" "${packages}/triton/backends/nvidia/include")
if(NOT TARGET LibTorch::cuda OR NOT EXISTS "${real_runtime}" OR NOT EXISTS "${packages}/triton")
    message(STATUS "No simulated GPU, and so no tests of the CUDA path: this is no CUDA 13 wheel.")
    return()
endif()
find_package(Boost REQUIRED CONFIG COMPONENTS context)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/simulated-gpu")
include_directories(SYSTEM ${cuda_headers})

function(add_refusals output source pattern)
    add_custom_command(OUTPUT ${output} DEPENDS refusals.cmake VERBATIM
        COMMAND "${CMAKE_COMMAND}" -Doutput=${output} "-Dsource=${source}" "-Dpattern=${pattern}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/refusals.cmake")
endfunction()
add_refusals(runtime_refusals.c "${real_runtime}" "_*cuda[A-Z][A-Za-z0-9_]*")
add_refusals(driver_refusals.c "${packages}/nvidia/cu13/include/cuda.h" "cu[A-Z][A-Za-z0-9_]*")

add_library(twinrun_simulated_runtime SHARED
    copies.cpp machine.cpp memory.cpp own_kernels.cpp runtime_api.cpp streams.cpp threads.cpp
    runtime_refusals.c)
set_target_properties(twinrun_simulated_runtime PROPERTIES OUTPUT_NAME cudart SOVERSION 13)
target_link_libraries(twinrun_simulated_runtime PRIVATE Boost::context ${CMAKE_DL_LIBS})
target_link_options(twinrun_simulated_runtime PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic")
target_compile_options(twinrun_simulated_runtime PRIVATE -fno-semantic-interposition)
set_source_files_properties(own_kernels.cpp PROPERTIES
    COMPILE_OPTIONS "-Wno-unknown-pragmas;-fno-strict-aliasing;-O2")

add_library(twinrun_simulated_driver SHARED driver_api.cpp driver_refusals.c)
set_target_properties(twinrun_simulated_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_libraries(twinrun_simulated_driver PRIVATE twinrun_simulated_runtime)

add_library(twinrun_simulated_ops MODULE
    ops/attention_ops.cpp ops/cudnn_ops.cpp ops/device_op.cpp ops/fused_ops.cpp ops/host_ops.cpp
    ops/quirky_ops.cpp ops/racing_ops.cpp ops/registration.cpp ops/rounding.cpp)
compile_in_batches(twinrun_simulated_ops)
target_link_libraries(twinrun_simulated_ops PRIVATE twinrun_simulated_runtime LibTorch::cuda)
target_compile_options(twinrun_simulated_ops PRIVATE -O0) # The time goes into PyTorch's kernels.

add_executable(libtorch-graph ../gpu/programs/libtorch_graph.cpp)
target_link_libraries(libtorch-graph PRIVATE twinrun_probe_shared LibTorch::cuda "${real_runtime}")
target_compile_options(libtorch-graph PRIVATE -O0)

configure_file(twinrun-simulate-gpu.in "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/twinrun-simulate-gpu" COPYONLY)
