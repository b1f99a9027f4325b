# Optimised and with line tables whatever the build type: that is how a program is profiled.
add_executable(stencil stencil.c)
target_compile_options(stencil PRIVATE -O2 -g)

add_executable(regions regions.c)
target_compile_options(regions PRIVATE -O2 -g)
target_link_libraries(regions lastprof::lastprof)

if(NOT CMAKE_CROSSCOMPILING)
  find_package(MPI QUIET COMPONENTS C)
  find_package(OpenMP QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND AND OpenMP_C_FOUND)
  add_executable(imbalance imbalance.c)
  target_compile_options(imbalance PRIVATE -O2 -g)
  target_link_libraries(imbalance MPI::MPI_C OpenMP::OpenMP_C m)
endif()
