# It needs no MPI to build. It has ledgers of its own, which it keeps with the preload library's code.
file(GLOB sources CONFIGURE_DEPENDS *.c)
set(shared accounts.c cfi.c frames.c process.c rules.c trails.c walk_budget.c)
list(TRANSFORM shared PREPEND ../preload/)
lp_private_library(mpi ${sources} ${shared} ../board.c ../clock.c ../seat.c)
target_include_directories(lastprof_mpi SYSTEM PRIVATE ${DW_INCLUDE_DIRS}) # only for dwarf.h
target_compile_options(lastprof_mpi PRIVATE -O2 -fno-tree-vectorize -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE)
target_link_options(lastprof_mpi PRIVATE -static-libgcc LINKER:-z,now)
set_source_files_properties(entries.c PROPERTIES COMPILE_OPTIONS "-O1;-g0;-fno-lto")

# A call passes through half of these files, and has a few dozen nanoseconds for that. CMake's own
# property for this would add a flag that clang-tidy refuses.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline_across_files OUTPUT reason LANGUAGES C)
if(can_inline_across_files AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_compile_options(lastprof_mpi PRIVATE -flto)
  target_link_options(lastprof_mpi PRIVATE -flto -flto-partition=one)
endif()
