# The probes run inside other programs, so they link nothing but the C library, take no sanitizer,
# and are never unloaded.

function(unstall_add_probe_library target name)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/unstall"
                        INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -fno-plt)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-z,defs LINKER:-z,now)
  unstall_warn(${target})
  install(TARGETS ${target} LIBRARY DESTINATION lib/unstall)
endfunction()

# unstall_add_probe(NAME SOURCES file... [LINK library...]): libunstall-probe-NAME.so
function(unstall_add_probe name)
  cmake_parse_arguments(PARSE_ARGV 1 probe "" "" "SOURCES;LINK")
  unstall_add_probe_library(unstall_probe_${name} unstall-probe-${name} ${probe_SOURCES})
  target_link_libraries(unstall_probe_${name} PRIVATE unstall_probe ${probe_LINK})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS "*.c")
unstall_add_probe_library(unstall_probe unstall-probe ${sources} ../format/writer.c
                          ../format/host.c)

unstall_add_subdirectories(.)
