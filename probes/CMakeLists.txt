# Code that runs inside the measured program, so it has neither GLib nor sanitizers.
add_library(lastprof_regions SHARED channel.c counters.c group.c pause.c regions.c)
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

install(TARGETS lastprof_regions EXPORT lastprof)
install(FILES lastprof.h TYPE INCLUDE)
# Not beside the header: compilers look for no modules in /usr/include, and pkg-config omits it.
set(module_dir "${CMAKE_INSTALL_INCLUDEDIR}/lastprof")
install(FILES lastprof.f90 DESTINATION "${module_dir}")

if(NOT CMAKE_CROSSCOMPILING)
  include(CheckLanguage)
  check_language(Fortran)
endif()
if(CMAKE_Fortran_COMPILER)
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
