file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
poolcheck_library(cli STATIC SOURCES ${sources}
  LINK poolcheck_run
  PRIVATE_LINK poolcheck_draft CLI11::CLI11 Threads::Threads)
# Optimising CLI11 would take half a minute to save a millisecond.
set_source_files_properties(parser.cpp PROPERTIES
  COMPILE_DEFINITIONS POOLCHECK_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O0)

add_executable(poolcheck main.cpp)
target_link_libraries(poolcheck PRIVATE poolcheck_cli)
