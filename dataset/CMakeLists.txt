add_library(fvrt_core STATIC
  core/devices.cpp
  core/files.cpp
  core/metrics.cpp
  core/models.cpp
  core/predict_protocol.cpp
  core/run_events.cpp
  core/run_folder.cpp
  core/train_options.cpp)
target_link_libraries(fvrt_core PUBLIC nlohmann_json::nlohmann_json)

find_package(yaml-cpp REQUIRED)

add_library(fvrt_dataset STATIC
  demo/demo.cpp
  demo/scene.cpp
  formats/class_file.cpp
  formats/coco.cpp
  formats/text_file.cpp
  formats/yolo.cpp
  images/image_reader.cpp
  images/image_scan.cpp
  jobs/figures.cpp
  jobs/hub.cpp
  jobs/predictor.cpp
  jobs/runs.cpp
  jobs/server.cpp
  jobs/start.cpp
  jobs/worker.cpp
  labels.cpp
  project/class_lists.cpp
  project/history.cpp
  project/label_sync.cpp
  project/layout.cpp
  project/project.cpp
  project/review.cpp
  project/statistics.cpp
  project/suggestions.cpp
  store/database.cpp
  store/record.cpp
  store/record_store.cpp)
set_target_properties(fvrt_dataset PROPERTIES AUTOMOC ON)
target_precompile_headers(fvrt_dataset PRIVATE <QtCore>)
target_link_libraries(fvrt_dataset
  PUBLIC fvrt_core Qt6::Core Qt6::Concurrent Qt6::Gui Qt6::Sql
  PRIVATE Qt6::Network yaml-cpp)
