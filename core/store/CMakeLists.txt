add_folder_library(store)
target_link_libraries(twinrun_store
    PUBLIC twinrun_report twinrun_secrets PRIVATE twinrun_checkpoints twinrun_process twinrun_session)
