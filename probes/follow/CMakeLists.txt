lp_private_library(follow hand_over.c)
# Before the launcher's own libraries have opened files or set variables.
target_link_options(lastprof_follow PRIVATE LINKER:-z,initfirst)
