find_package(CLI11 REQUIRED)

add_executable(fvrt-worker worker/main.cpp worker/ranks.cpp worker/training_job.cpp)
target_precompile_headers(fvrt-worker REUSE_FROM fvrt_model)
# It finds libfvrt-cuda.so beside itself.
set_target_properties(fvrt-worker PROPERTIES BUILD_RPATH "$ORIGIN")
target_link_libraries(fvrt-worker PRIVATE fvrt_model CLI11::CLI11)

add_executable(fvrt
  cli/arguments.cpp
  cli/class_commands.cpp
  cli/compare_command.cpp
  cli/console.cpp
  cli/dataset_commands.cpp
  cli/demo_command.cpp
  cli/exchange_commands.cpp
  cli/model_commands.cpp
  cli/options.cpp
  cli/predict_commands.cpp
  cli/review_command.cpp
  cli/train_commands.cpp
  main.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS FVRT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(fvrt REUSE_FROM fvrt_ui)
target_link_libraries(fvrt PRIVATE fvrt_ui)
