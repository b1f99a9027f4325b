# Optimised and with line tables whatever the build type: that is how a program is profiled.
add_executable(stencil stencil.c)
target_compile_options(stencil PRIVATE -O2 -g)

add_executable(regions regions.c)
target_compile_options(regions PRIVATE -O2 -g)
target_link_libraries(regions lastprof::lastprof)
