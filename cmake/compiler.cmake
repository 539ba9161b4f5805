set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_program(TWINRUN_CCACHE ccache)
if(TWINRUN_CCACHE)
    # With a base directory, clones in different folders share their cache entries.
    set(launcher env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${TWINRUN_CCACHE}")
    set(CMAKE_CXX_COMPILER_LAUNCHER ${launcher})
endif()

find_package(Threads REQUIRED)

file(RELATIVE_PATH source_from_build "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/CMakeLists.txt")
string(REPLACE CMakeLists.txt "" source_from_build "${source_from_build}")

set(cxx_options
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
    # Designated initialisers that leave out defaulted members are the house style.
    -Wno-missing-field-initializers
    # A fused multiply-add rounds once instead of twice, so bits would depend on the CPU.
    -ffp-contract=off
    # Source lines in reports are relative to the project, with and without ccache.
    "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=" "-fmacro-prefix-map=${source_from_build}=")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND cxx_options -Wno-restrict) # Fires inside std::string on "literal" + string.
endif()
if(TWINRUN_WERROR)
    list(APPEND cxx_options -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")
include_directories("${PROJECT_SOURCE_DIR}")
