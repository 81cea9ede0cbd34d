# `cmake --install` and the CPack archive. The program finds its parts relative to itself, so an
# installed tree can be moved. LibTorch and the CUDA toolkit are too large to copy: they are used
# where the build found them.

# All that is installed, and no test or benchmark.
add_custom_target(product)
if(POOLCHECK_STATIC_ONLY)
  # A full build may have left one here, which would go out of date unseen.
  file(REMOVE ${PROJECT_BINARY_DIR}/bin/poolcheck-worker)
endif()

set(own_folders $ORIGIN/../lib $ORIGIN/../lib/poolcheck)
set(large_folders "")
foreach(library ${TORCH_torch_cpu} ${CUDA_nvrtc_LIBRARY} ${CUPTI_LIBRARY})
  cmake_path(GET library PARENT_PATH folder)
  list(APPEND large_folders ${folder})
endforeach()
list(REMOVE_DUPLICATES large_folders)

set_target_properties(poolcheck PROPERTIES INSTALL_RPATH "${own_folders}")
install(TARGETS poolcheck RUNTIME_DEPENDENCY_SET small_libraries DESTINATION bin)
# fmt, yaml-cpp, and the C++ runtime if they need another than the system's. A folder of their own
# keeps them from other programs in the prefix.
install(RUNTIME_DEPENDENCY_SET small_libraries DESTINATION lib/poolcheck
        PRE_INCLUDE_REGEXES "^lib(fmt|yaml-cpp|stdc\\+\\+|gcc_s)\\." PRE_EXCLUDE_REGEXES "."
        POST_EXCLUDE_REGEXES "^(/usr)?/lib.*/lib(stdc\\+\\+|gcc_s)\\.")

get_directory_property(source_folders DIRECTORY ${PROJECT_SOURCE_DIR} SUBDIRECTORIES)
foreach(folder ${source_folders})
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets poolcheck)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY")
      set_target_properties(${target} PROPERTIES INSTALL_RPATH "${own_folders};${large_folders}")
      install(TARGETS ${target} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
      add_dependencies(product ${target})
    endif()
  endforeach()
endforeach()

install(DIRECTORY include/poolcheck DESTINATION include)
install(FILES ${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h DESTINATION include/dlpack)

install(DIRECTORY specs schema examples python DESTINATION share/poolcheck PATTERN __pycache__ EXCLUDE)
# The specs name ../src/kernels/<family> as their kernels' sources, which evidence fingerprints.
install(DIRECTORY src/kernels DESTINATION share/poolcheck/src)
install(DIRECTORY docs DESTINATION share/doc/poolcheck)
install(FILES LICENSE README.md DESTINATION share/doc/poolcheck)

# The build tree has the installed specs too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/poolcheck)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/specs ${PROJECT_BINARY_DIR}/share/poolcheck/specs SYMBOLIC)

set(shells bash zsh fish)
set(scripts bash-completion/completions/poolcheck zsh/site-functions/_poolcheck
            fish/vendor_completions.d/poolcheck.fish)
foreach(shell script IN ZIP_LISTS shells scripts)
  cmake_path(GET script PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT share/${script} DEPENDS poolcheck
                     COMMAND poolcheck completion ${shell} > share/${script})
  install(FILES ${PROJECT_BINARY_DIR}/share/${script} DESTINATION share/${folder})
endforeach()
list(TRANSFORM scripts PREPEND ${PROJECT_BINARY_DIR}/share/)
add_custom_target(completions ALL DEPENDS ${scripts})
add_dependencies(product completions)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME poolcheck-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
include(CPack)
