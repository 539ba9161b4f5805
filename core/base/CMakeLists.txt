add_folder_library(base)
set_source_files_properties(version.cpp PROPERTIES
    COMPILE_DEFINITIONS TWINRUN_VERSION="${PROJECT_VERSION}")
