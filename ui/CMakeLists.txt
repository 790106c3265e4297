# Plain QCustomPlot is the Qt 5 build.
find_library(QCUSTOMPLOT_LIBRARY QCustomPlotQt6 REQUIRED)

add_library(fvrt_ui STATIC
  annotate/box_actions.cpp
  annotate/box_list.cpp
  annotate/box_painter.cpp
  annotate/canvas.cpp
  annotate/class_chooser.cpp
  annotate/class_examples.cpp
  annotate/class_picker.cpp
  annotate/editor_actions.cpp
  annotate/editor_page.cpp
  annotate/file_actions.cpp
  annotate/guideline.cpp
  annotate/hint_panel.cpp
  annotate/history_dialog.cpp
  annotate/image_actions.cpp
  annotate/image_list.cpp
  annotate/image_notice.cpp
  annotate/image_rows.cpp
  annotate/picture_cache.cpp
  annotate/scene_painter.cpp
  annotate/suggestion_panel.cpp
  annotate/thumbnails.cpp
  annotate/view_actions.cpp
  common/keys.cpp
  common/plot.cpp
  common/task.cpp
  common/theme.cpp
  common/widgets.cpp
  dataset/classes_dialog.cpp
  dataset/dataset_page.cpp
  dataset/export_dialog.cpp
  editor/document.cpp
  editor/drag.cpp
  editor/image_filter.cpp
  editor/session.cpp
  editor/suggester.cpp
  editor/viewport.cpp
  review/people.cpp
  review/review_panel.cpp
  shell/command_dialog.cpp
  shell/main_window.cpp
  shell/project_notice.cpp
  shell/project_view.cpp
  shell/welcome_page.cpp
  train/device_box.cpp
  train/duration_label.cpp
  train/evaluation_view.cpp
  train/options_form.cpp
  train/pr_plot.cpp
  train/run_view.cpp
  train/server_view.cpp
  train/start_box.cpp
  train/train_page.cpp)
qt_add_resources(fvrt_ui resources PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES
  ../resources/down.svg
  ../resources/icons.svg
  ../resources/logo.svg
  ../resources/style.qss
  ../resources/tick.svg
  ../resources/up.svg)
set_target_properties(fvrt_ui PROPERTIES AUTOMOC ON)
target_precompile_headers(fvrt_ui PRIVATE <QtWidgets>)
target_compile_definitions(fvrt_ui PUBLIC QCUSTOMPLOT_USE_LIBRARY)
target_link_libraries(fvrt_ui PUBLIC fvrt_dataset Qt6::Widgets Qt6::Svg Qt6::PrintSupport ${QCUSTOMPLOT_LIBRARY})
