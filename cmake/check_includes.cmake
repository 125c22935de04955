# Fails if a file under FOLDER includes a project header from outside the layers that ALLOWED matches.
file(GLOB_RECURSE files ${FOLDER}/*.cpp ${FOLDER}/*.h)
foreach(file IN LISTS files)
  file(STRINGS ${file} includes REGEX "^#include \"")
  list(FILTER includes EXCLUDE REGEX "^#include \"${ALLOWED}/")
  if(includes)
    message(FATAL_ERROR "${file} may include only ${ALLOWED}, but has: ${includes}")
  endif()
endforeach()
