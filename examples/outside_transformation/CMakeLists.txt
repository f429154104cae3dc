cmake_minimum_required(VERSION 3.22)
project(outside_transformation LANGUAGES CXX)

find_package(lora-mcts 0.3 REQUIRED)
add_executable(unroll_wholly unroll_wholly.cpp)
target_link_libraries(unroll_wholly PRIVATE lora-mcts::transforms)
