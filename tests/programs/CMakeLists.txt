# Programs whose profile is known by construction. They are what lastprof measures, so they are
# built the same way whatever the build type, and never with sanitizers.
add_compile_options(-O2 -g)
add_compile_definitions(_GNU_SOURCE)

foreach(name one two)
  add_library(plugin_${name} SHARED plugin.c)
  target_compile_definitions(plugin_${name} PRIVATE WORK=in_plugin_${name})
endforeach()
add_library(other_kernel SHARED other_kernel.c)
target_link_libraries(other_kernel ${CMAKE_DL_LIBS})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  file(GLOB sources CONFIGURE_DEPENDS rehearsal/*.c)
  add_library(rehearsal SHARED ${sources})
  target_compile_options(rehearsal PRIVATE -fvisibility=hidden -U_FORTIFY_SOURCE)
  target_link_libraries(rehearsal Threads::Threads ${CMAKE_DL_LIBS})
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(plugin|other_kernel)\\.c$")
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(program_${name} "${source}")
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(program_${name} Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

target_compile_options(program_probed PRIVATE -finstrument-functions)
target_compile_options(program_own_malloc PRIVATE -fno-builtin)
target_link_libraries(program_undisturbed rt)
target_link_libraries(program_foreign plugin_one)
target_compile_options(program_foreign PRIVATE -fplt)

# The emulated machine has the library elsewhere.
get_filename_component(papi_path "${papi_LIBRARY}" REALPATH)
if(CMAKE_CROSSCOMPILING)
  get_filename_component(papi_path "${papi_path}" NAME)
endif()
foreach(name regions own_papi region_cost paused_probes rehearsed)
  target_link_libraries(program_${name} lastprof::lastprof)
  target_include_directories(program_${name} PRIVATE "${papi_INCLUDE_DIR}")
  target_compile_definitions(program_${name} PRIVATE PAPI_PATH="${papi_path}")
  # The counter tests copy them into an installed tree.
  set_target_properties(program_${name} PROPERTIES BUILD_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
endforeach()
target_link_libraries(program_papi_reads lib::papi)

# The tests compile these with each MPI. The target only tells clang-tidy where mpi.h is.
if(NOT CMAKE_CROSSCOMPILING)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS mpi/*.c)
  add_library(mpi_programs OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(mpi_programs MPI::MPI_C)
endif()
