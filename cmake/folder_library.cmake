# Compiles a target's sources in batches. Reading headers and instantiating their templates takes
# most of the time for each file, and a batch does that once. Its files' private names must not clash.
function(compile_in_batches target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
    # GCC takes the files of a batch for headers, in which this warning would be right.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# add_folder_library(NAME [EXCLUDE PATTERN] [GLUE]) makes the static library twinrun_NAME from every
# source in the current folder and below it, apart from those whose relative path matches the pattern.
# GLUE is for code whose time is spent in other libraries. It is optimised less, and so compiles sooner.
function(add_folder_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "GLUE" "EXCLUDE" "")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
    if(arg_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
    endif()
    add_library(twinrun_${name} STATIC ${sources})
    compile_in_batches(twinrun_${name})
    if(arg_GLUE)
        target_compile_options(twinrun_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
    endif()
endfunction()
