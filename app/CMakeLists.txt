find_package(CLI11 REQUIRED)

add_executable(fvrt-worker worker/main.cpp)
target_link_libraries(fvrt-worker PRIVATE fvrt_model CLI11::CLI11)

add_executable(fvrt
  cli/arguments.cpp
  cli/console.cpp
  cli/dataset_commands.cpp
  cli/demo_command.cpp
  cli/predict_commands.cpp
  cli/review_command.cpp
  cli/train_commands.cpp
  main.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS FVRT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(fvrt REUSE_FROM fvrt_ui)
target_link_libraries(fvrt PRIVATE fvrt_ui)
