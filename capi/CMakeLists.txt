drumlin_library(capi PUBLIC fmt::fmt)
