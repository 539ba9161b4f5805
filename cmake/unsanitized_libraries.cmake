# Lets sanitized code work beside Python, libgomp and Qt, which no sanitizer has compiled.

# A sanitizer must be in a process from its start, so the tests get a Python that preloads it.
# libstdc++ comes along because the sanitizer looks up __cxa_throw only then.
function(preload_sanitizer_in_python)
    foreach(library ${sanitizer_runtime} libstdc++.so.6)
        execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${library}
            OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
        string(APPEND preloaded " ${path}")
    endforeach()
    execute_process(COMMAND "${torch_python}" -c "import sys; print(sys.executable)"
        OUTPUT_VARIABLE interpreter OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(wrapper "${PROJECT_BINARY_DIR}/sanitized-python")
    file(WRITE "${wrapper}" "#!/bin/sh
# Python and PyTorch free little when they exit.
export LD_PRELOAD=\"${preloaded} $LD_PRELOAD\" ASAN_OPTIONS=\"$ASAN_OPTIONS:detect_leaks=0\"
# Tests ask glibc for dirty memory, but the sanitizer has an allocator of its own.
[ -z \"$MALLOC_PERTURB_\" ] || ASAN_OPTIONS=$ASAN_OPTIONS:malloc_fill_byte=$MALLOC_PERTURB_
exec '${interpreter}' \"$@\"
")
    file(CHMOD "${wrapper}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    set(torch_python "${wrapper}" PARENT_SCOPE)
endfunction()

# Sends every call of a library's function, in programs that link `target`, through `source`.
function(wrap_for_thread_sanitizer target symbol source)
    set(source "${PROJECT_SOURCE_DIR}/tests/sanitizers/${source}")
    target_sources(${target} PRIVATE "${source}")
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target}
        PROPERTIES COMPILE_DEFINITIONS TWINRUN_WRAPPED="${symbol}")
    target_link_options(${target} INTERFACE LINKER:--wrap=${symbol})
endfunction()

# Their loops are all that the kernels' tests spend time in.
target_compile_options(twinrun_kernels PRIVATE -O1)
target_compile_options(twinrun_fingerprint_loops PRIVATE -O1)

if(TWINRUN_SANITIZE STREQUAL "thread")
    wrap_for_thread_sanitizer(twinrun_kernels GOMP_parallel openmp_order.cpp)
    if(TARGET twinrun_ui)
        wrap_for_thread_sanitizer(twinrun_ui
            _ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv
            qt_order.cpp)
    endif()
endif()
if(TWINRUN_WITH_TORCH)
    preload_sanitizer_in_python()
endif()
