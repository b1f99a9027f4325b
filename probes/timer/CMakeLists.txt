lp_private_library(timer ../board.c maps.c queue.c registers.c sample.c signal.c threads.c)
# Its signal handler must call nothing that a sanitizer or another preloaded library replaces.
target_compile_options(lastprof_timer PRIVATE -O2 -fno-builtin -fno-plt -ftls-model=initial-exec)
target_link_options(lastprof_timer PRIVATE LINKER:-z,now)
