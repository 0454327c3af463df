drumlin_test(cluster drumlin_engine fmt::fmt)
