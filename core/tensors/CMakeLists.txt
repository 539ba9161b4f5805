# Reading checkpoints takes libraries that a machine with only PyTorch lacks.
add_folder_library(tensors EXCLUDE ^checkpoints/)
target_link_libraries(twinrun_tensors PUBLIC twinrun_trace)
