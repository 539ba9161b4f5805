add_library(twinrun_trace STATIC
    checksum.cpp digest.cpp distance_grid.cpp journal_names.cpp journal_reader.cpp journal_writer.cpp
    overview.cpp ranks.cpp scalar_series.cpp step.cpp symbol.cpp text.cpp version.cpp)
set_source_files_properties(version.cpp PROPERTIES
    COMPILE_DEFINITIONS TWINRUN_VERSION="${PROJECT_VERSION}")
