# What NVRTC compiles on the user's machine. The library carries their text.
set(gpu_sources
    atomic_add.h cubic.h elements.h executor.h fingerprint_terms.h grid_taps.h nll_pieces.h
    plane_dimension.h portable.h scatter.h scatter_functors.h separable_functors.h shuffle.h
    cuda/fingerprint_jobs.h cuda/fingerprint_kernel.cuh cuda/fingerprint_loops.cuh cuda/kernels.cuh
    cuda/standard_library.cuh cuda/work_items.h)
set(embed "${PROJECT_SOURCE_DIR}/cmake/embed_gpu_sources.cmake")
add_custom_command(OUTPUT gpu_sources.cpp DEPENDS ${gpu_sources} "${embed}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-Dfiles=${gpu_sources}"
        "-Doutput=${CMAKE_CURRENT_BINARY_DIR}/gpu_sources.cpp" -P "${embed}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")

add_library(twinrun_kernels STATIC
    atomic_add.cpp axis_maps.cpp buffer.cpp fingerprint.cpp fingerprint_vectors.cpp grid_taps.cpp
    instruction_sets.cpp launch.cpp nll_pieces.cpp scatter.cpp separable.cpp strided_view.cpp
    cuda/compiler.cpp cuda/driver.cpp cuda/fingerprint_queue.cpp cuda/kernel_cache.cpp
    cuda/runtime.cpp cuda/table_cache.cpp cuda/view_pieces.cpp gpu_sources.cpp)
target_link_libraries(twinrun_kernels PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# By flag and not by library path, so that a program with PyTorch runs on PyTorch's OpenMP runtime.
target_compile_options(twinrun_kernels PRIVATE -fopenmp)
target_link_options(twinrun_kernels INTERFACE -fopenmp)
