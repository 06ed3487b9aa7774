if(UNSTALL_HAVE_CUDA)
  unstall_add_program(bench_overhead_calls OUTPUT bench/overhead-calls SOURCES calls.cu)
  target_include_directories(bench_overhead_calls PRIVATE "${PROJECT_SOURCE_DIR}/examples")
  unstall_add_program(bench_overhead_loops OUTPUT bench/overhead-loops SOURCES loops.cu)
endif()
if(UNSTALL_COMMAND)
  unstall_add_program(bench_overhead_load OUTPUT bench/overhead-load SOURCES load.c
                      LINK unstall_load)
endif()
