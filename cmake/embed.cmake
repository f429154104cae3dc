# Compiles the text of files into `target`. The generated `header` defines kEmbedded, an array of
# {name, text}, so the program needs no data files beside it.
function(embed target header)
  set(entries "")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    get_filename_component(name "${path}" NAME)
    string(APPEND entries "    Embedded{\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  endforeach()
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/embedded/${header}" @ONLY CONTENT [[
#pragma once
#include <array>
#include <string_view>
namespace {
struct Embedded {
  std::string_view name, text;
};
constexpr std::array kEmbedded{
@entries@};
}
]])
  target_include_directories(${target} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/embedded")
endfunction()
