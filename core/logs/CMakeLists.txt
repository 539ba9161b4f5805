find_package(simdjson 3.0 REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

add_folder_library(logs)
target_include_directories(twinrun_logs SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}")
target_link_libraries(twinrun_logs PUBLIC twinrun_tensors PRIVATE simdjson::simdjson)
# Lets GCC inline the parsers' small functions, though the code is position-independent.
target_compile_options(twinrun_logs PRIVATE -fno-semantic-interposition)
