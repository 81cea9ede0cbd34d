file(GLOB sources CONFIGURE_DEPENDS *.cpp)
poolcheck_tests(report SOURCES ${sources} LINK poolcheck_evidence NEEDS poolcheck)
