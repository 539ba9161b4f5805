add_folder_library(store)
target_link_libraries(twinrun_store
    PUBLIC twinrun_report PRIVATE twinrun_checkpoints twinrun_process twinrun_session)
