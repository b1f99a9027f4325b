# Code that runs inside the measured program, so it has neither GLib nor sanitizers.
add_library(lastprof_regions SHARED
  board.c channel.c clock.c counters.c group.c pause.c regions.c seat.c)
add_library(lastprof::lastprof ALIAS lastprof_regions)
set_target_properties(lastprof_regions PROPERTIES OUTPUT_NAME lastprof EXPORT_NAME lastprof
  VERSION 1.0.0 SOVERSION 1 LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/lastprof.map")
target_compile_definitions(lastprof_regions PRIVATE _GNU_SOURCE)
target_include_directories(lastprof_regions PRIVATE "${PROJECT_SOURCE_DIR}" INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lastprof>")
target_link_libraries(lastprof_regions PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Ending threads call into it, so it must stay after a dlclose.
target_link_options(lastprof_regions PRIVATE LINKER:-z,nodelete
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/lastprof.map")

# What only lastprof itself has the program load. sampling/probes/install_paths.c finds it.
set(private_build_dir "${CMAKE_CURRENT_BINARY_DIR}/private")
set(private_dir "${CMAKE_INSTALL_LIBDIR}/lastprof")
function(lp_private_library name)
  add_library(lastprof_${name} MODULE ${ARGN})
  set_target_properties(lastprof_${name} PROPERTIES OUTPUT_NAME lastprof-${name}
    C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${private_build_dir}")
  target_compile_definitions(lastprof_${name} PRIVATE _GNU_SOURCE)
  target_include_directories(lastprof_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(lastprof_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  install(TARGETS lastprof_${name} DESTINATION "${private_dir}")
endfunction()

file(GLOB sources CONFIGURE_DEPENDS preload/*.c)
lp_private_library(preload ${sources} board.c clock.c seat.c)
target_include_directories(lastprof_preload SYSTEM PRIVATE ${DW_INCLUDE_DIRS}) # only for dwarf.h
target_compile_options(lastprof_preload PRIVATE -O2 -fno-plt -U_FORTIFY_SOURCE)
target_link_options(lastprof_preload PRIVATE -static-libgcc LINKER:-z,now)

file(GLOB libraries CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(library IN LISTS libraries)
  get_filename_component(folder "${library}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

set(agent_sources agents/messages.c agents/perf_map.c)
lp_private_library(node agents/node.c ${agent_sources})

if(LASTPROF_PYTHON_AGENT)
  lp_private_library(python agents/python_collections.c agents/python_names.c ${agent_sources})
  target_compile_options(lastprof_python PRIVATE -O2)
  foreach(name sitecustomize.py lastprof_agent.py)
    configure_file(agents/${name} "${private_build_dir}/python/${name}" COPYONLY)
    install(FILES agents/${name} DESTINATION "${private_dir}/python")
  endforeach()
endif()

if(LASTPROF_JAVA_AGENT AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB jdks /usr/lib/jvm/*/include)
  find_path(JVMTI_INCLUDE_DIR jvmticmlr.h HINTS "$ENV{JAVA_HOME}/include" ${jdks})
endif()
if(LASTPROF_JAVA_AGENT AND JVMTI_INCLUDE_DIR)
  lp_private_library(jvm agents/jvm.c ${agent_sources})
  target_include_directories(lastprof_jvm SYSTEM PRIVATE "${JVMTI_INCLUDE_DIR}"
    "${JVMTI_INCLUDE_DIR}/linux")
else()
  message(STATUS "Without a JDK's headers: Java methods will have no names")
endif()

install(TARGETS lastprof_regions EXPORT lastprof)
install(FILES lastprof.h TYPE INCLUDE)
# Not beside the header: compilers look for no modules in /usr/include, and pkg-config omits it.
set(module_dir "${CMAKE_INSTALL_INCLUDEDIR}/lastprof")
install(FILES lastprof.f90 DESTINATION "${module_dir}")

if(LASTPROF_FORTRAN AND NOT CMAKE_CROSSCOMPILING)
  include(CheckLanguage)
  check_language(Fortran)
endif()
if(LASTPROF_FORTRAN AND CMAKE_Fortran_COMPILER)
  add_custom_command(OUTPUT lastprof.mod DEPENDS lastprof.f90
    COMMAND "${CMAKE_Fortran_COMPILER}" -c "${CMAKE_CURRENT_SOURCE_DIR}/lastprof.f90"
    COMMAND "${CMAKE_COMMAND}" -E touch_nocreate lastprof.mod)
  add_custom_target(lastprof_module ALL DEPENDS lastprof.mod)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/lastprof.mod" DESTINATION "${module_dir}" OPTIONAL)
endif()

file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(lastprof.pc.in lastprof.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/lastprof.pc"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/lastprof")
write_basic_package_version_file(lastprofConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/lastprofConfigVersion.cmake" DESTINATION "${package_dir}")
install(EXPORT lastprof NAMESPACE lastprof:: FILE lastprofConfig.cmake DESTINATION "${package_dir}")
