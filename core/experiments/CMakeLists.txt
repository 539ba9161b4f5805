# Apart from the rest because it needs no PyTorch: the kit ships it compiled, so that building the
# trainer for another PyTorch takes no headers of zlib.
add_library(twinrun_idx STATIC idx_file.cpp)
target_link_libraries(twinrun_idx PRIVATE twinrun_trace)

# Optional, so that the trainer builds with nothing but CMake and PyTorch.
find_package(ZLIB)
if(ZLIB_FOUND)
    target_compile_definitions(twinrun_idx PRIVATE TWINRUN_ZLIB)
    target_link_libraries(twinrun_idx PRIVATE ZLIB::ZLIB)
endif()

if(TWINRUN_WITH_TORCH)
    add_folder_library(experiments EXCLUDE ^idx_file GLUE)
    compile_in_batches(twinrun_experiments)
    target_link_libraries(twinrun_experiments PUBLIC twinrun_idx twinrun_probe)
endif()
