if(CUDAToolkit_FOUND)
  poolcheck_tests(gpu LINK poolcheck_gpu CUDA::cudart NEEDS poolcheck poolcheck-worker)
endif()
