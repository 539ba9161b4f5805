find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)

add_folder_library(session)
target_link_libraries(twinrun_session PUBLIC twinrun_trace PRIVATE HDF5::HDF5)
