cmake_minimum_required(VERSION 3.22)
project(lora-mcts VERSION 0.3.0 LANGUAGES CXX)

option(LORA_WORKER "Build the GPU worker, which needs the CUDA Toolkit and PyTorch" ON)
option(LORA_TESTS "Build the tests, which need GoogleTest" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
# First, so that its few slow files compile beside all the others.
if(LORA_WORKER)
  include(cmake/worker.cmake)
endif()

# The library lora_<folder>: every source in the folder, and the libraries that it builds on.
function(add_layer folder)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(lora_${folder} STATIC ${sources})
  target_include_directories(lora_${folder} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
  target_compile_features(lora_${folder} PUBLIC cxx_std_20)
  target_link_libraries(lora_${folder} PUBLIC ${ARGN})
endfunction()

add_layer(ir fmt::fmt Boost::headers)
add_layer(transforms lora_ir nlohmann_json::nlohmann_json)
add_layer(codegen lora_ir)
add_layer(evaluator lora_transforms lora_codegen Threads::Threads)
add_layer(mcts lora_evaluator)
add_layer(report lora_evaluator)
add_layer(cli lora_mcts lora_report Boost::program_options)
if(CURL_FOUND)
  target_link_libraries(lora_evaluator PRIVATE CURL::libcurl)
  target_compile_definitions(lora_evaluator PRIVATE LORA_WITH_CURL)
endif()

file(GLOB runtime_files CONFIGURE_DEPENDS codegen/runtime/* ir/portable/*)
embed(lora_codegen runtime_files.hpp ${runtime_files})
file(GLOB package_files CONFIGURE_DEPENDS python/lora_mcts/*.py)
embed(lora_evaluator loaded_file_script.hpp "${PROJECT_SOURCE_DIR}/evaluator/loaded_file.py"
  ${package_files})

embed(lora_report report_style.hpp "${PROJECT_SOURCE_DIR}/report/report.css")

target_compile_definitions(lora_cli PUBLIC
  LORA_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}" LORA_PYTHON="${Python3_EXECUTABLE}")
add_executable(lora-mcts cli/main.cpp)
target_link_libraries(lora-mcts PRIVATE lora_cli)
target_compile_definitions(lora-mcts PRIVATE LORA_VERSION="${PROJECT_VERSION}")

include(cmake/install.cmake)
include(cmake/bundle.cmake)

if(LORA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
