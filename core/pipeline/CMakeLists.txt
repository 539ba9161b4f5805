add_folder_library(pipeline)
compile_in_batches(twinrun_pipeline)
target_link_libraries(twinrun_pipeline
    PUBLIC twinrun_report PRIVATE twinrun_checkpoints twinrun_session)
