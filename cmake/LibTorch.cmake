# Defines poolcheck_libtorch from the PyTorch of the first Python that has a supported one, or from
# -DTORCH_ROOT. PyTorch's own CMake package is not used: it enables the CUDA language, which
# poolcheck does not need, and sets flags for the whole project.
function(poolcheck_torch_of result python)
  # pip hides the environment's packages from a build by setting PYTHONPATH, which -E ignores.
  foreach(flag -B -E)
    execute_process(COMMAND ${python} ${flag} ${PROJECT_SOURCE_DIR}/scripts/find_torch.py
                    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(folder)
      break()
    endif()
  endforeach()
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

function(poolcheck_python_has_torch result python)
  poolcheck_torch_of(folder ${python})
  if(NOT folder)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

if(SKBUILD)
  # The environment that pip installs into, and no other.
  find_program(POOLCHECK_PYTHON NAMES ${Python_EXECUTABLE} python3 NO_DEFAULT_PATH
               PATHS $ENV{VIRTUAL_ENV}/bin VALIDATOR poolcheck_python_has_torch)
  set(remedy "Install it into this environment first")
else()
  find_program(POOLCHECK_PYTHON python3 VALIDATOR poolcheck_python_has_torch)
  set(remedy "Run `make build`")
endif()
if(POOLCHECK_PYTHON AND NOT TORCH_ROOT)
  poolcheck_torch_of(TORCH_ROOT ${POOLCHECK_PYTHON})
endif()
if(NOT TORCH_ROOT)
  message(FATAL_ERROR "No PyTorch 2.10 to 2.14 found. ${remedy}, or set TORCH_ROOT to a LibTorch.")
endif()

# conda keeps LibTorch in its prefix; a wheel, beside the Python package.
set(torch_places ${TORCH_ROOT}/../../../.. ${TORCH_ROOT})
find_path(TORCH_INCLUDE_DIR ATen/ATen.h PATHS ${torch_places} PATH_SUFFIXES include NO_DEFAULT_PATH REQUIRED)
foreach(library c10 torch_cpu torch_cuda)
  find_library(TORCH_${library} ${library} PATHS ${TORCH_INCLUDE_DIR}/../lib NO_DEFAULT_PATH)
endforeach()
poolcheck_use_runtime_in(${TORCH_INCLUDE_DIR}/../lib)

add_library(poolcheck_libtorch INTERFACE)
# A wheel has a fmt/ of its own, so the project's must be searched first.
target_compile_options(poolcheck_libtorch INTERFACE "SHELL:-idirafter ${TORCH_INCLUDE_DIR}")
# LibTorch is built so, and some of its classes have other members without it.
target_compile_definitions(poolcheck_libtorch INTERFACE NDEBUG)
target_link_libraries(poolcheck_libtorch INTERFACE ${TORCH_torch_cpu} ${TORCH_c10} fmt::fmt)
if(TORCH_torch_cuda)
  # Nothing names a symbol of it: it registers its kernels with the dispatcher when it is loaded.
  target_link_libraries(poolcheck_libtorch INTERFACE
                        -Wl,--push-state,--no-as-needed ${TORCH_torch_cuda} -Wl,--pop-state)
endif()
