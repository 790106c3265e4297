set(CMAKE_AUTOMOC ON)

add_library(fvrt_test_support STATIC support/sandbox.cpp)
set_source_files_properties(support/sandbox.cpp PROPERTIES
  COMPILE_DEFINITIONS FVRT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fvrt_test_support PUBLIC fvrt_dataset Qt6::Test)

add_library(fvrt_test_driver STATIC app/driver.cpp)
target_link_libraries(fvrt_test_driver PUBLIC fvrt_test_support fvrt_ui)

# Tests are built beside fvrt and fvrt-worker, which they run.
function(fvrt_test source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN} fvrt_test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT QTEST_FUNCTION_TIMEOUT=900000)
endfunction()

fvrt_test(core/test_metrics.cpp)
fvrt_test(core/test_run_folder.cpp)
fvrt_test(dataset/test_formats.cpp)
fvrt_test(dataset/test_project.cpp)
fvrt_test(dataset/test_review.cpp)
fvrt_test(model/test_operators.cpp fvrt_model)
fvrt_test(model/test_decoder.cpp fvrt_model)
fvrt_test(model/test_network.cpp fvrt_model)
fvrt_test(model/test_training.cpp fvrt_model)
add_subdirectory(gpu)
fvrt_test(gpu/test_kernels.cpp sanitized_gpu fvrt_model)
# The sanitizer's dlopen looks at a program's RPATH, but not at its RUNPATH.
target_link_options(test_kernels PRIVATE LINKER:--disable-new-dtags)
fvrt_test(gpu/test_gpu_path.cpp simulated_gpu fvrt_model)
fvrt_test(gpu/test_ranks.cpp simulated_gpu fvrt_model Qt6::Network)
fvrt_test(app/test_commands.cpp)
fvrt_test(app/test_editor.cpp fvrt_test_driver)
fvrt_test(app/test_devices.cpp fvrt_test_driver)
fvrt_test(app/test_loop.cpp fvrt_test_driver)
fvrt_test(app/test_stored_formats.cpp)
