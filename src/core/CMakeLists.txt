quoin_library(core quoin_model)

# A replay spends its time here.
target_compile_options(quoin_core PRIVATE $<$<CONFIG:Release>:-O3>)
