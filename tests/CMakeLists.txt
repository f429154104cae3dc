find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(lora-mcts-tests ${test_sources})
target_link_libraries(lora-mcts-tests PRIVATE lora_cli GTest::gmock GTest::gtest_main)
target_include_directories(lora-mcts-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(lora-mcts-tests PRIVATE
  LORA_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}" LORA_WORKER="${PROJECT_BINARY_DIR}/lora-mcts-worker")
gtest_discover_tests(lora-mcts-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER -OnGpu.*)
gtest_discover_tests(lora-mcts-tests DISCOVERY_MODE PRE_TEST TEST_FILTER OnGpu.*
  PROPERTIES RUN_SERIAL ON)

# The package's test builds it from outside. Here it only gets a compile command, for clang-tidy.
add_executable(unroll_wholly EXCLUDE_FROM_ALL ../examples/outside_transformation/unroll_wholly.cpp)
target_link_libraries(unroll_wholly PRIVATE lora-mcts::transforms)

if(LORA_WORKER)
  # These run the built program, and load what it writes into PyTorch.
  file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
  # .ci/run puts PEFT in the last of these.
  set(python_path "${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/python:${PROJECT_BINARY_DIR}/peft")
  foreach(suite IN LISTS suites)
    add_test(NAME ${suite} COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${suite}" -v)
    set_tests_properties(${suite} PROPERTIES
      SKIP_RETURN_CODE 77
      ENVIRONMENT "LORA_MCTS=$<TARGET_FILE:lora-mcts>;PYTHONPATH=${python_path}")
  endforeach()
  set_tests_properties(gpu/test_extension.py gpu/test_layer.py PROPERTIES RUN_SERIAL ON)
else()
  set_source_files_properties(codegen/guard_test.cpp codegen/compile_test.cpp gpu/worker_test.cpp
    PROPERTIES HEADER_FILE_ONLY ON)
endif()
