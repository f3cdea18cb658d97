# Fails where a folder includes one that is not beneath it. Each line of the file FOLDERS has a
# folder, and then those that it may include.
cmake_minimum_required(VERSION 3.25)

file(STRINGS ${FOLDERS} lines)
foreach(line IN LISTS lines)
  string(REPLACE " " ";" allowed "${line}")
  list(GET allowed 0 folder)
  file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cc ${folder}/*.h)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"(agent|coordinator|proto|tests|\\.\\.)/")
    foreach(include IN LISTS includes)
      string(REGEX REPLACE "^#include \"(.*)/[^/]*\".*" "\\1" included "${include}")
      if(NOT included IN_LIST allowed)
        message(SEND_ERROR "${file} includes ${included}, which ${folder}/CMakeLists.txt does not use")
      endif()
    endforeach()
  endforeach()
endforeach()
