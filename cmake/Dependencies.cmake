# Finds the libraries. pkg-config and the find_* calls both honour CMAKE_PREFIX_PATH.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.56)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw>=0.176 libelf)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# For libraries that do not reliably ship a pkg-config file.
function(lp_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} or its header ${header} was not found. Install its "
                        "development package, or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  add_library(lib::${name} UNKNOWN IMPORTED)
  set_target_properties(lib::${name} PROPERTIES IMPORTED_LOCATION "${${name}_LIBRARY}"
                        INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

lp_find_library(papi papi.h)
lp_find_library(pfm perfmon/pfmlib.h)
lp_find_library(iberty demangle.h libiberty)

# Optional: without it libelf unpacks debug information, more slowly.
find_path(deflate_INCLUDE_DIR libdeflate.h)
find_library(deflate_LIBRARY deflate)
add_library(lp_deflate INTERFACE)
if(deflate_INCLUDE_DIR AND deflate_LIBRARY)
  target_include_directories(lp_deflate SYSTEM INTERFACE "${deflate_INCLUDE_DIR}")
  target_link_libraries(lp_deflate INTERFACE "${deflate_LIBRARY}")
  target_compile_definitions(lp_deflate INTERFACE LP_HAS_LIBDEFLATE)
endif()

# Optional: without it objdump decodes x86-64, more slowly. Zydis 3 has another interface.
option(LASTPROF_ZYDIS "Decode x86-64 with Zydis 4 if it is found" ON)
add_library(lp_zydis INTERFACE)
if(LASTPROF_ZYDIS)
  find_package(zydis 4 CONFIG QUIET)
endif()
if(zydis_FOUND)
  target_link_libraries(lp_zydis INTERFACE Zydis::Zydis)
  target_compile_definitions(lp_zydis INTERFACE LP_HAS_ZYDIS)
else()
  message(STATUS "Without Zydis 4: x86-64 code will be decoded by objdump")
endif()
