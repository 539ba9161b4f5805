find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)

add_library(twinrun_session STATIC
    comparison_reader.cpp comparison_writer.cpp distance_matrices.cpp follow_ups.cpp growth_table.cpp hdf5_dataset.cpp
    hdf5_group.cpp hdf5_handle.cpp hdf5_types.cpp layout.cpp run_reader.cpp run_writer.cpp
    session_reader.cpp session_writer.cpp)
target_link_libraries(twinrun_session PUBLIC twinrun_trace PRIVATE HDF5::HDF5)
