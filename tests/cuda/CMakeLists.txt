drumlin_test(cuda drumlin_cuda drumlin_kernels drumlin_thrust_tbb
  $<TARGET_NAME_IF_EXISTS:drumlin_cuda_check>)
