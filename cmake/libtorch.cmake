# Imports the LibTorch inside a Python's torch package as LibTorch::cpu and, if it has CUDA,
# LibTorch::cuda. PyTorch's own find_package(Torch) would demand a full CUDA toolkit.
set(TWINRUN_PYTHON "" CACHE STRING "The Python whose PyTorch to build against")
if(TWINRUN_PYTHON)
    set(candidates "${TWINRUN_PYTHON}")
elseif(NOT "$ENV{TWINRUN_PYTHON}" STREQUAL "")
    set(candidates "$ENV{TWINRUN_PYTHON}")
else()
    set(candidates python3 python "${PROJECT_SOURCE_DIR}/.venv/bin/python")
    if(NOT "$ENV{TWINRUN_VENV}" STREQUAL "")
        list(INSERT candidates 2 "$ENV{TWINRUN_VENV}/bin/python")
    endif()
endif()

foreach(python IN LISTS candidates)
    execute_process(
        COMMAND "${python}" "${PROJECT_SOURCE_DIR}/python/twinrun/pytorch.py"
        OUTPUT_VARIABLE located OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(located)
        set(torch_python "${python}")
        break()
    endif()
endforeach()
if(NOT located)
    message(FATAL_ERROR "No PyTorch 2.8 or newer in: ${candidates}. Set TWINRUN_PYTHON to a Python "
        "that has it, let ./run.sh install it, or configure with -DTWINRUN_WITH_TORCH=OFF.")
endif()
list(GET located 0 torch_folder)
list(GET located 1 torch_version)
message(STATUS "LibTorch: ${torch_version} in ${torch_folder}")

# A wheel keeps everything in the package; conda moves it up into the environment's prefix.
get_filename_component(torch_prefix "${torch_folder}/../../../.." ABSOLUTE)
set(search PATHS "${torch_folder}" "${torch_prefix}" NO_DEFAULT_PATH NO_CACHE)
find_path(torch_include ATen/ATen.h ${search} PATH_SUFFIXES include REQUIRED)
foreach(library c10 torch_cpu c10_cuda torch_cuda)
    find_library(${library}_library ${library} ${search} PATH_SUFFIXES lib)
    if(${library}_library)
        # conda leaves links in the package, and a library finds its own beside the real file.
        file(REAL_PATH "${${library}_library}" ${library}_library)
    endif()
endforeach()
if(NOT c10_library OR NOT torch_cpu_library)
    message(FATAL_ERROR "The PyTorch in ${torch_folder} has no libc10 or libtorch_cpu. Reinstall it.")
endif()

add_library(LibTorch::cpu INTERFACE IMPORTED)
target_include_directories(LibTorch::cpu INTERFACE
    "${torch_include}" "${torch_include}/torch/csrc/api/include")
target_link_libraries(LibTorch::cpu INTERFACE "${torch_cpu_library}" "${c10_library}")
# LibTorch's own dependencies are found through its run path when a program starts.
target_link_options(LibTorch::cpu INTERFACE LINKER:--allow-shlib-undefined)
if(TWINRUN_FOR_PACKAGE)
    # PyTorch's assertions name their header, and so the folder that it was in on this machine.
    cmake_path(APPEND torch_include "" OUTPUT_VARIABLE with_one_slash)
    target_compile_options(LibTorch::cpu INTERFACE "-fmacro-prefix-map=${with_one_slash}=")
endif()

if(c10_cuda_library AND torch_cuda_library)
    add_library(LibTorch::cuda INTERFACE IMPORTED)
    # Nothing names a symbol of torch_cuda: loading it is what registers the CUDA kernels.
    target_link_libraries(LibTorch::cuda INTERFACE
        -Wl,--push-state,--no-as-needed "${torch_cuda_library}" -Wl,--pop-state
        "${c10_cuda_library}" LibTorch::cpu)
endif()
