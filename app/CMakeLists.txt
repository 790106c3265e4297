find_package(CLI11 REQUIRED)

add_executable(fvrt-worker worker/main.cpp)
target_link_libraries(fvrt-worker PRIVATE fvrt_model CLI11::CLI11)
