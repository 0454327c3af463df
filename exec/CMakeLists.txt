drumlin_library(exec PUBLIC drumlin_planner drumlin_cuda TBB::tbb)
