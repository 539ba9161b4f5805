# NVRTC compiles these files on the user's machine, so their text is embedded in the library.
set(gpu_sources
    device/atomic_add.h device/elements.h device/executor.h device/bits.h device/shuffle.h
    device/cuda/kernels.cuh device/cuda/standard_library.cuh device/cuda/work_items.h
    fingerprint/fingerprint_terms.h fingerprint/cuda/fingerprint_jobs.h
    fingerprint/cuda/fingerprint_kernel.cuh fingerprint/cuda/fingerprint_loops.cuh
    portable/elementary.h portable/formula.h portable/formula_functors.h portable/index_space.h
    portable/opcodes.h portable/product.h portable/product_functors.h portable/sequences.h
    portable/cuda/product_kernel.cuh portable/cuda/product_tiles.h
    scan/scan.h scatter/box_taps.h
    scatter/grid_taps.h scatter/nll_pieces.h scatter/scatter.h scatter/scatter_functors.h
    separable/cubic.h separable/plane_dimension.h separable/separable_functors.h)
set(embed "${PROJECT_SOURCE_DIR}/cmake/embed_gpu_sources.cmake")
add_custom_command(OUTPUT gpu_sources.cpp DEPENDS ${gpu_sources} "${embed}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-Dfiles=${gpu_sources}"
        "-Doutput=${CMAKE_CURRENT_BINARY_DIR}/gpu_sources.cpp" -P "${embed}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")

# The readers of checkpoints use these too, and must not depend on OpenMP.
add_library(twinrun_fingerprint_loops OBJECT device/instruction_sets.cpp fingerprint/fingerprint_vectors.cpp)
target_compile_options(twinrun_fingerprint_loops PRIVATE -fopenmp-simd)

add_folder_library(kernels EXCLUDE "instruction_sets|fingerprint_vectors")
target_sources(twinrun_kernels PRIVATE $<TARGET_OBJECTS:twinrun_fingerprint_loops>)
target_sources(twinrun_kernels PRIVATE gpu_sources.cpp)
target_link_libraries(twinrun_kernels PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# OpenMP is linked by flag, not by path, so that a program with PyTorch uses PyTorch's runtime.
target_compile_options(twinrun_kernels PRIVATE -fopenmp)
target_link_options(twinrun_kernels INTERFACE -fopenmp)
# Neither changes a result. They let the compiler vectorise square roots and choices between values.
target_compile_options(twinrun_kernels PRIVATE -fno-math-errno -fno-trapping-math)
# These two take longest to compile, so each gets a core of its own.
set_source_files_properties(portable/cpu/formula_loops.cpp portable/cpu/product_loops.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
