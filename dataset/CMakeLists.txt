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

find_package(libheif REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp REQUIRED)

add_library(fvrt_dataset STATIC
  demo/demo.cpp
  demo/scene.cpp
  formats/class_file.cpp
  formats/coco.cpp
  formats/collection.cpp
  formats/create_ml.cpp
  formats/cvat.cpp
  formats/file_labels.cpp
  formats/json_tree.cpp
  formats/label_format.cpp
  formats/text_file.cpp
  formats/voc.cpp
  formats/xml_tree.cpp
  formats/yolo.cpp
  images/heif.cpp
  images/image_reader.cpp
  images/image_scan.cpp
  images/orientation.cpp
  jobs/exporter.cpp
  jobs/figures.cpp
  jobs/hub.cpp
  jobs/importer.cpp
  jobs/predictor.cpp
  jobs/runs.cpp
  jobs/server.cpp
  jobs/start.cpp
  jobs/worker.cpp
  labels.cpp
  project/bookkeeper.cpp
  project/bookkeeper_changes.cpp
  project/class_changes.cpp
  project/class_lists.cpp
  project/collections.cpp
  project/hints.cpp
  project/history.cpp
  project/identities.cpp
  project/label_finder.cpp
  project/label_places.cpp
  project/label_sync.cpp
  project/layout.cpp
  project/project.cpp
  project/review.cpp
  project/settings.cpp
  project/statistics.cpp
  project/suggestions.cpp
  project/trash.cpp
  store/database.cpp
  store/record.cpp
  store/record_store.cpp)
set_target_properties(fvrt_dataset PROPERTIES AUTOMOC ON)
target_precompile_headers(fvrt_dataset PRIVATE <QtCore>)
target_link_libraries(fvrt_dataset
  PUBLIC fvrt_core Qt6::Core Qt6::Concurrent Qt6::Gui
  PRIVATE Qt6::Network heif SQLite::SQLite3 yaml-cpp)
