find_package(simdjson 3.0 REQUIRED)
# Debian's CMake package for libzip asks for programs that the library does not need.
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

add_library(twinrun_import STATIC
    input_file.cpp log_folder.cpp log_formats.cpp log_table.cpp natural_order.cpp read_logs.cpp
    console/console_columns.cpp console/console_log.cpp console/console_row.cpp console/labels.cpp
    console/line_scanner.cpp console/line_shapes.cpp console/number_tokens.cpp console/progress_bar.cpp
    console/text_values.cpp
    events/event_file.cpp
    steps/counters.cpp steps/missing_values.cpp steps/row_steps.cpp steps/run_assembly.cpp
    steps/run_splitting.cpp steps/step_order.cpp
    tables/cell_number.cpp tables/csv_rows.cpp tables/json_layout.cpp tables/json_log.cpp
    tables/rank_column.cpp tables/record_builder.cpp tables/table_layout.cpp tables/table_log.cpp
    tensors/npy_file.cpp tensors/npy_header.cpp tensors/npz_file.cpp tensors/read_checkpoint.cpp
    tensors/safetensors_file.cpp tensors/stored_tensor.cpp
    text/precision_tally.cpp text/printed_number.cpp text/text_decoding.cpp)
target_include_directories(twinrun_import SYSTEM PRIVATE "${LIBZIP_INCLUDE_DIR}" "${PROTOZERO_INCLUDE_DIR}")
target_link_libraries(twinrun_import PUBLIC twinrun_trace PRIVATE simdjson::simdjson "${LIBZIP_LIBRARY}")
# Lets GCC inline the parsers' small functions, though the code is position-independent.
target_compile_options(twinrun_import PRIVATE -fno-semantic-interposition)
