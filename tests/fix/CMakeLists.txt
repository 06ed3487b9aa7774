if(NOT TARGET example_opencl OR NOT UNSTALL_COMMAND)
  return()
endif()
unstall_add_python_tests()
unstall_add_unit_test(automatic_marks SOURCES automatic.c ../remedies/program.c LINK test_scene)

unstall_add_program(fix_random OUTPUT tests/fix/random SOURCES random.c
                    LINK example_opencl Threads::Threads)
unstall_add_program(fix_cases OUTPUT tests/fix/cases
                    SOURCES cases.c buffer_cases.c flush_cases.c program_cases.c
                    LINK example_opencl Threads::Threads)

foreach(name small_device wrapped_dlopen)
  add_library(fix_${name} MODULE ${name}.c)
  target_link_libraries(fix_${name} PRIVATE ${CMAKE_DL_LIBS})
  unstall_warn(fix_${name})
  set_target_properties(fix_${name} PROPERTIES OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(fix_cases fix_${name})
endforeach()
