<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="poolcheck run" tests="3" failures="0" errors="0" skipped="0">
  <testsuite name="AdaptiveAvgPool2dFwdOp" tests="3" failures="0" errors="0" skipped="0">
    <testcase classname="AdaptiveAvgPool2dFwdOp" name="resnet-global (workload-0-float16)" time="0.000002080"/>
    <testcase classname="AdaptiveAvgPool2dFwdOp" name="spp-6x6 (workload-1-float16)" time="0.000002176"/>
    <testcase classname="AdaptiveAvgPool2dFwdOp" name="values-float16-mixed"/>
  </testsuite>
</testsuites>
