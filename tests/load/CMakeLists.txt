if(NOT UNSTALL_COMMAND)
  return()
endif()

add_executable(load_dump dump.c)
set_target_properties(load_dump PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
target_link_libraries(load_dump PRIVATE unstall_load)
unstall_warn(load_dump)
unstall_sanitize(load_dump)

unstall_add_unit_test(load_usage SOURCES test_usage.c LINK unstall_load)
unstall_add_python_tests()
