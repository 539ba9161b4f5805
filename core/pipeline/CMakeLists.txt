add_folder_library(pipeline)
target_link_libraries(twinrun_pipeline
    PUBLIC twinrun_report PRIVATE twinrun_checkpoints twinrun_session)
