# It links to libdrumlin.so, as a user's program does.
drumlin_test(capi drumlin::drumlin Threads::Threads)
target_sources(capi_test PRIVATE abi.c counting_stream.c)
set_target_properties(capi_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(capi_test PRIVATE $<$<COMPILE_LANGUAGE:C>:-pedantic-errors -Wstrict-prototypes>)
