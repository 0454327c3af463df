drumlin_library(exec PUBLIC drumlin_planner drumlin_cuda TBB::tbb)
drumlin_tune_for_blocks(exec)
