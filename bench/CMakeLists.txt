add_executable(generate_ranks generate_ranks.c)
target_link_libraries(generate_ranks lp_recording)
add_executable(crowd crowd.c)
target_link_libraries(crowd Threads::Threads)
