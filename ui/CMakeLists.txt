find_package(QCustomPlotQt6 REQUIRED)

add_folder_library(ui GLUE)
set_target_properties(twinrun_ui PROPERTIES AUTOMOC ON)

set(resources twinrun.svg sample/sample.h5 sample/train.py)
list(TRANSFORM resources PREPEND "${PROJECT_SOURCE_DIR}/resources/")
qt_add_resources(twinrun_ui resources PREFIX / BASE "${PROJECT_SOURCE_DIR}/resources" FILES ${resources})
target_link_libraries(twinrun_ui PUBLIC
    twinrun_workflows Qt6::Widgets Qt6::PrintSupport Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
