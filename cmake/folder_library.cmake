# add_folder_library(NAME [EXCLUDE PATTERN]) makes the static library twinrun_NAME from every source
# in the current folder and below it, apart from those whose relative path matches the pattern.
function(add_folder_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
    if(arg_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
    endif()
    add_library(twinrun_${name} STATIC ${sources})
endfunction()
