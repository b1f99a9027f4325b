lp_private_library(follow audit.c)
target_compile_options(lastprof_follow PRIVATE -O2 -ffreestanding -fno-stack-protector)
target_link_options(lastprof_follow PRIVATE -nostdlib)
