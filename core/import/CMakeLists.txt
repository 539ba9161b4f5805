find_package(simdjson 3.0 REQUIRED)
# Debian's CMake package for libzip asks for programs that the library does not need.
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

add_library(twinrun_import STATIC
    cell_number.cpp console_log.cpp console_row.cpp counters.cpp csv_rows.cpp event_file.cpp
    input_file.cpp json_layout.cpp json_log.cpp labels.cpp line_scanner.cpp line_shapes.cpp log_folder.cpp
    log_formats.cpp log_table.cpp natural_order.cpp npy_file.cpp npy_header.cpp npz_file.cpp
    number_tokens.cpp precision_tally.cpp printed_number.cpp progress_bar.cpp read_checkpoint.cpp
    read_logs.cpp record_builder.cpp row_steps.cpp run_assembly.cpp run_splitting.cpp
    safetensors_file.cpp step_order.cpp stored_tensor.cpp table_layout.cpp table_log.cpp
    text_decoding.cpp)
target_include_directories(twinrun_import SYSTEM PRIVATE "${LIBZIP_INCLUDE_DIR}" "${PROTOZERO_INCLUDE_DIR}")
target_link_libraries(twinrun_import PUBLIC twinrun_trace PRIVATE simdjson::simdjson "${LIBZIP_LIBRARY}")
# Lets GCC inline the parsers' small functions, though the code is position-independent.
target_compile_options(twinrun_import PRIVATE -fno-semantic-interposition)
