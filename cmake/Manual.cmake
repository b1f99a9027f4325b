# The manual pages, which the built program writes. The build runs this file as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  function(write_output file)
    execute_process(COMMAND ${PROGRAM} ${ARGN} OUTPUT_FILE "${file}" RESULT_VARIABLE failure)
    if(failure)
      message(FATAL_ERROR "'${PROGRAM}' does not run here (${failure}). To build without manual "
                          "pages, set LASTPROF_MANUAL to OFF.")
    endif()
  endfunction()

  file(REMOVE_RECURSE man)
  file(MAKE_DIRECTORY man/man1)
  write_output(man/commands --help=words)
  file(STRINGS man/commands commands)
  foreach(command IN LISTS commands)
    write_output(man/man1/lastprof-${command}.1 ${command} --help=man)
  endforeach()
  write_output(man/man1/lastprof.1 --help=man)
  return()
endif()

set(LASTPROF_NATIVE "" CACHE FILEPATH "In a cross build: a lastprof that writes the manual pages")
if(LASTPROF_NATIVE)
  set(writer "${LASTPROF_NATIVE}")
elseif(NOT CMAKE_CROSSCOMPILING)
  set(writer $<TARGET_FILE:lastprof>)
endif()

if(LASTPROF_MANUAL AND writer)
  add_custom_command(OUTPUT man/man1/lastprof.1
    COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=${writer}" -P "${CMAKE_CURRENT_LIST_FILE}"
    DEPENDS lastprof "${CMAKE_CURRENT_LIST_FILE}"
    VERBATIM)
  add_custom_target(manual ALL DEPENDS man/man1/lastprof.1)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/man/man1" TYPE MAN)
elseif(LASTPROF_MANUAL)
  message(STATUS "Without LASTPROF_NATIVE: this cross build will have no manual pages")
endif()
