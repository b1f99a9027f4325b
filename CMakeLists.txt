cmake_minimum_required(VERSION 3.16)
project(lastprof VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "hardware-counter profiler for parallel programs")

option(LASTPROF_WERROR "Treat compiler warnings as errors" OFF)
option(LASTPROF_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LASTPROF_MPI "Build the parallel merge if MPI is found" ON)
option(LASTPROF_FORTRAN "Compile the Fortran module if a compiler is found" ON)
option(LASTPROF_PYTHON_AGENT "Install the agent for Python" ON)
option(LASTPROF_JAVA_AGENT "Build the agent for Java if a JDK is found" ON)
option(LASTPROF_MANUAL "Write and install the manual pages" ON)
option(LASTPROF_TESTS "Build the tests (needs CUnit and Python 3)" OFF)
option(LASTPROF_FUZZ "Link the tests' fuzz targets with libFuzzer (needs Clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Libraries from modules or Spack must be found without LD_LIBRARY_PATH, which is the job's.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

add_compile_options(-Wall -Wextra $<$<BOOL:${LASTPROF_WERROR}>:-Werror>)

add_library(lp_settings INTERFACE)
target_include_directories(lp_settings INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(lp_settings INTERFACE _GNU_SOURCE LP_VERSION="${PROJECT_VERSION}"
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56)
target_link_libraries(lp_settings INTERFACE PkgConfig::GLIB Threads::Threads m)
if(LASTPROF_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # This compiles in half the time of -O2 -g, and reports still have their lines.
  target_compile_options(lp_settings INTERFACE ${sanitizers} -O1 -g1)
  target_link_options(lp_settings INTERFACE ${sanitizers})
endif()
if(LASTPROF_FUZZ)
  target_compile_options(lp_settings INTERFACE -fsanitize=fuzzer-no-link)
endif()

# Parsing GLib's headers is a third of the work of compiling a file, and tests need three builds.
if(LASTPROF_TESTS)
  file(GENERATE OUTPUT headers.c CONTENT "")
  add_library(lp_headers OBJECT "${PROJECT_BINARY_DIR}/headers.c")
  target_link_libraries(lp_headers PRIVATE lp_settings)
  target_precompile_headers(lp_headers PRIVATE <glib.h>)
endif()
function(lp_reuse_headers target)
  if(LASTPROF_TESTS)
    target_precompile_headers(${target} REUSE_FROM lp_headers)
  endif()
endfunction()

# One static library per folder; the further arguments are what it stands on.
function(lp_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.c")
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(lp_${name} STATIC ${sources})
  target_link_libraries(lp_${name} PUBLIC lp_settings ${ARGN})
  lp_reuse_headers(lp_${name})
endfunction()

lp_folder(topology PkgConfig::HWLOC)
lp_folder(counters lp_topology lib::papi lib::pfm)
lp_folder(recording PkgConfig::ZSTD)
lp_folder(symbols PkgConfig::DW PkgConfig::ZSTD lib::iberty lp_deflate lp_zydis)
lp_folder(sampling lp_counters lp_recording lp_symbols)
lp_folder(analysis lp_counters lp_recording lp_symbols PkgConfig::JANSSON)
lp_folder(plots lp_analysis PkgConfig::JANSSON PkgConfig::ZLIB)
lp_folder(cli lp_sampling lp_plots ${CMAKE_DL_LIBS})
include(cmake/Embed.cmake)
file(RELATIVE_PATH lib_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_source_files_properties(sampling/probes/install_paths.c PROPERTIES
  COMPILE_DEFINITIONS LP_LIB_FROM_BIN="${lib_from_bin}")

add_executable(lastprof cli/main.c)
target_link_libraries(lastprof PRIVATE lp_cli)
if(LASTPROF_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # So it starts a fifth sooner, and with the libraries that tests preload. Clang links so anyway.
  target_link_options(lastprof PRIVATE -no-pie -static-libasan -static-libubsan)
endif()
include(cmake/Merge.cmake)
include(cmake/Manual.cmake)
add_subdirectory(probes)
add_subdirectory(examples)
add_subdirectory(bench)

install(TARGETS lastprof)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
include(cmake/Packaging.cmake)

if(LASTPROF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
