# Optimised and with line tables whatever the build type: that is how a program is profiled.
add_executable(stencil stencil.c)
target_compile_options(stencil PRIVATE -O2 -g)
