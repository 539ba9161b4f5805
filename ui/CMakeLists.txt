find_package(QCustomPlotQt6 REQUIRED)

add_library(twinrun_ui STATIC
    actions.cpp application.cpp file_dialogs.cpp job_runner.cpp jobs.cpp main_window.cpp menus.cpp
    read_queue.cpp run_again.cpp session_view.cpp shades.cpp table_model.cpp theme.cpp workbench.cpp
    figures/figure.cpp figures/pages.cpp
    panels/experiment_form.cpp panels/findings_panel.cpp panels/run_form.cpp panels/script_form.cpp
    panels/kernel_switches.cpp panels/layer_profile.cpp panels/message_bar.cpp panels/op_cells.cpp
    panels/ops_panel.cpp panels/option_editors.cpp panels/progress_strip.cpp panels/setup_panel.cpp
    panels/setups_panel.cpp panels/source_view.cpp panels/verdict_banner.cpp
    plots/curve.cpp plots/growth_plot.cpp plots/heat_map.cpp plots/layers_plot.cpp
    plots/loss_plot.cpp plots/plots_panel.cpp plots/read_out.cpp plots/step_plot.cpp
    start/card.cpp start/cards.cpp start/recent_sessions.cpp start/start_page.cpp
    tensor/histogram.cpp tensor/plane_images.cpp tensor/plane_sliders.cpp tensor/tensor_canvas.cpp
    tensor/tensor_panel.cpp tensor/tensor_scene.cpp)
set_target_properties(twinrun_ui PROPERTIES AUTOMOC ON)

set(resources twinrun.svg sample/sample.h5 sample/train.py)
list(TRANSFORM resources PREPEND "${PROJECT_SOURCE_DIR}/resources/")
qt_add_resources(twinrun_ui resources PREFIX / BASE "${PROJECT_SOURCE_DIR}/resources" FILES ${resources})
target_link_libraries(twinrun_ui PUBLIC
    twinrun_workflows Qt6::Widgets Qt6::PrintSupport Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
