# The GPU worker, built against the LibTorch inside the Python package. PyTorch's own CMake files
# are not used: they start Python's whole package and probe the GPU, which costs search time.
find_package(CUDAToolkit 11.8 REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

execute_process(
  COMMAND "${Python3_EXECUTABLE}" -c
          "import torch; assert torch.version.cuda; print(torch.__path__[0], int(torch.compiled_with_cxx11_abi()), sep=';', end='')"
  OUTPUT_VARIABLE torch_facts RESULT_VARIABLE torch_failed ERROR_QUIET)
if(torch_failed)
  message(FATAL_ERROR "${Python3_EXECUTABLE} has no PyTorch with CUDA support")
endif()
list(GET torch_facts 0 torch_root)
list(GET torch_facts 1 torch_abi)

# With PTX too, so that one worker runs on later cards.
set(survey_object "${PROJECT_BINARY_DIR}/survey.o")
add_custom_command(
  OUTPUT "${survey_object}"
  COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -O3 -Xcompiler=-fPIC "-I${PROJECT_SOURCE_DIR}"
          "-gencode=arch=compute_80,code=[sm_80,compute_80]" -gencode=arch=compute_90,code=sm_90
          -MD -MF "${survey_object}.d" -c "${PROJECT_SOURCE_DIR}/codegen/runtime/survey.cu"
          -o "${survey_object}"
  DEPFILE "${survey_object}.d"
  VERBATIM)

file(GLOB worker_sources CONFIGURE_DEPENDS evaluator/worker/*.cpp)
add_executable(lora-mcts-worker ${worker_sources} "${survey_object}")
target_include_directories(lora-mcts-worker PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(lora-mcts-worker SYSTEM PRIVATE
  "${torch_root}/include" "${torch_root}/include/torch/csrc/api/include")
target_compile_definitions(lora-mcts-worker PRIVATE _GLIBCXX_USE_CXX11_ABI=${torch_abi})
set(torch_libraries torch_cuda torch_cpu c10_cuda c10)
list(TRANSFORM torch_libraries REPLACE ".+" "${torch_root}/lib/lib\\0.so")
target_link_libraries(lora-mcts-worker PRIVATE
  ${torch_libraries} Threads::Threads CUDA::cudart nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_link_options(lora-mcts-worker PRIVATE LINKER:--allow-shlib-undefined)
# PyTorch may lie inside the checkout, where CMake leaves it out of the installed path.
set_target_properties(lora-mcts-worker PROPERTIES INSTALL_RPATH "${torch_root}/lib")
