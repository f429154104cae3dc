# The program, and the IR and transformation libraries for find_package(lora-mcts).
install(TARGETS lora-mcts)
if(LORA_WORKER)
  set_target_properties(lora-mcts-worker PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lora-mcts-worker)
endif()
install(DIRECTORY docs/ TYPE DOC)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/lora-mcts")
foreach(folder ir transforms)
  set_target_properties(lora_${folder} PROPERTIES EXPORT_NAME ${folder})
  add_library(lora-mcts::${folder} ALIAS lora_${folder})
  install(TARGETS lora_${folder} EXPORT targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/lora-mcts")
  install(DIRECTORY ${folder} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/lora-mcts" FILES_MATCHING PATTERN "*.hpp")
endforeach()
install(EXPORT targets NAMESPACE lora-mcts:: DESTINATION "${package_folder}")

include(CMakePackageConfigHelpers)
write_basic_package_version_file(lora-mcts-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/lora-mcts-config.cmake "${PROJECT_BINARY_DIR}/lora-mcts-config-version.cmake"
  DESTINATION "${package_folder}")

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
