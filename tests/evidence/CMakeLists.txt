file(GLOB sources CONFIGURE_DEPENDS *.cpp)
poolcheck_tests(evidence SOURCES ${sources} LINK poolcheck_evidence poolcheck_report_samples NEEDS product)
