poolcheck_library(cost STATIC LINK poolcheck_base)
file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.json)
poolcheck_embed(poolcheck_cost profiles ${profiles})
