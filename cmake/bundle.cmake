# The target `bundle`: the sources, with all that they need beyond a compiler, CMake, CUDA and
# PyTorch.
if(NOT EXISTS "${bundled}")
  find_path(LORA_FMT_HEADERS fmt/format.h)
  find_path(LORA_JSON_HEADERS nlohmann/json.hpp)
  add_custom_target(bundle
    COMMAND bash cmake/make_bundle.sh "${PROJECT_BINARY_DIR}/lora-mcts-bundle.tar.gz"
            "${Boost_INCLUDE_DIRS}/boost" "${LORA_FMT_HEADERS}/fmt" "${LORA_JSON_HEADERS}/nlohmann"
            "$<TARGET_FILE:Boost::program_options>"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    VERBATIM)
endif()
