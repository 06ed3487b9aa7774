if(UNSTALL_COMMAND)
  unstall_add_program(bench_generate OUTPUT bench/generate SOURCES generate.c
                      LINK unstall_format unstall_base)
  unstall_add_program(bench_shapes OUTPUT bench/shapes SOURCES shapes.c LINK unstall_report)
endif()
