find_package(simdjson REQUIRED) # Given a version, its package accepts no other minor version.
find_package(Boost 1.74 REQUIRED CONFIG)
# Debian's CMake package for libzip asks for programs that the library does not need.
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)

add_folder_library(checkpoints)
target_sources(twinrun_checkpoints PRIVATE $<TARGET_OBJECTS:twinrun_fingerprint_loops>)
target_include_directories(twinrun_checkpoints SYSTEM PRIVATE "${LIBZIP_INCLUDE_DIR}")
target_link_libraries(twinrun_checkpoints PUBLIC twinrun_tensors
    PRIVATE simdjson::simdjson Boost::headers "${LIBZIP_LIBRARY}")
