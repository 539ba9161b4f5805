find_package(simdjson REQUIRED) # Given a version, its package accepts no other minor version.
find_package(Boost 1.74 REQUIRED CONFIG)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV_LIBRARY csv REQUIRED)

add_folder_library(logs)
target_include_directories(twinrun_logs SYSTEM PRIVATE
    "${PROTOZERO_INCLUDE_DIR}" "${LIBCSV_INCLUDE_DIR}")
target_link_libraries(twinrun_logs PUBLIC twinrun_tensors
    PRIVATE twinrun_plan simdjson::simdjson Boost::headers "${LIBCSV_LIBRARY}")
# Lets GCC inline the parsers' small functions, though the code is position-independent.
target_compile_options(twinrun_logs PRIVATE -fno-semantic-interposition)
