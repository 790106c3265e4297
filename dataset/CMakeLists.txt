add_library(fvrt_core STATIC
  core/files.cpp
  core/metrics.cpp
  core/predict_protocol.cpp
  core/run_events.cpp
  core/run_folder.cpp
  core/train_options.cpp)
target_link_libraries(fvrt_core PUBLIC nlohmann_json::nlohmann_json)
