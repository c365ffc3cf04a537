<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rankbench-compare" tests="6" failures="1" errors="0">
  <testsuite name="rankbench-compare" tests="6" failures="1" errors="0" skipped="1">
    <testcase classname="hosts" name="n4" time="0.000000000"><failure message="failed: GPU-faf312d0-66bd-40aa-af96-6159166ec571, rank 0 on n4: h2d_copy/pinned reaches 20.5 GB/s, 32% of its limit of 63.0 (PCIe or C2C), where 70% or more is usual"/></testcase>
    <testcase classname="hosts" name="n2" time="0.000000000"><skipped message="suspect: driver_version is 570.1, where 5 of 6 hosts have 580.178.04"/></testcase>
    <testcase classname="hosts" name="n1" time="0.000000000"></testcase>
    <testcase classname="hosts" name="n3" time="0.000000000"></testcase>
    <testcase classname="hosts" name="n5" time="0.000000000"></testcase>
    <testcase classname="hosts" name="n6" time="0.000000000"></testcase>
    <system-out></system-out>
  </testsuite>
</testsuites>
