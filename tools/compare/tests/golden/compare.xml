<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rankbench-compare" tests="17" failures="2" errors="0">
  <testsuite name="rankbench-compare" tests="17" failures="2" errors="0" skipped="0">
    <testcase classname="h2d_copy" name="h2d_copy/pageable/bytes:1048576/ranks:1/manual_time" time="0.000244223"><system-out>unchanged: time -0.2% (-1.1% to +0.7%)</system-out></testcase>
    <testcase classname="h2d_copy" name="h2d_copy/pageable/bytes:67108864/ranks:1/manual_time" time="0.011607526"><system-out>unchanged: time -0.7% (-1.5% to +0.2%)</system-out></testcase>
    <testcase classname="h2d_copy" name="h2d_copy/pinned/bytes:1048576/ranks:1/manual_time" time="0.000041439"><failure type="regressed" message="regressed: time +20.2% (+19.2% to +21.3%)">regressed: time +20.2% (+19.2% to +21.3%)</failure></testcase>
    <testcase classname="h2d_copy" name="h2d_copy/pinned/bytes:67108864/ranks:1/manual_time" time="0.001964730"><failure type="regressed" message="regressed: time +19.7% (+18.7% to +20.6%)">regressed: time +19.7% (+18.7% to +20.6%)</failure></testcase>
    <testcase classname="d2h_copy" name="d2h_copy/pageable/bytes:1048576/ranks:1/manual_time" time="0.000125140"><system-out>improved: time -19.9% (-20.5% to -19.3%)</system-out></testcase>
    <testcase classname="d2h_copy" name="d2h_copy/pageable/bytes:67108864/ranks:1/manual_time" time="0.005528636"><system-out>improved: time -20.3% (-21.0% to -19.6%)</system-out></testcase>
    <testcase classname="d2h_copy" name="d2h_copy/pinned/bytes:1048576/ranks:1/manual_time" time="0.000031139"><system-out>unchanged: time -0.6% (-1.4% to +0.2%)</system-out></testcase>
    <testcase classname="d2h_copy" name="d2h_copy/pinned/bytes:67108864/ranks:1/manual_time" time="0.001446250"><system-out>unchanged: time +0.6% (-0.3% to +1.6%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:4096/ranks:1/manual_time" time="0.000005982"><system-out>unchanged: time -0.3% (-1.2% to +0.5%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:16384/ranks:1/manual_time" time="0.000005649"><system-out>unchanged: time -0.4% (-1.2% to +0.5%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:65536/ranks:1/manual_time" time="0.000005485"><system-out>unchanged: time +0.4% (-0.4% to +1.3%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:262144/ranks:1/manual_time" time="0.000005385"><system-out>unchanged: time +0.3% (-0.5% to +1.1%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:1048576/ranks:1/manual_time" time="0.000005321"><system-out>unchanged: time -0.5% (-1.3% to +0.4%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:4194304/ranks:1/manual_time" time="0.000005871"><system-out>unchanged: time +0.3% (-0.4% to +1.1%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:16777216/ranks:1/manual_time" time="0.000014337"><system-out>unchanged: time -0.2% (-1.1% to +0.8%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:67108864/ranks:1/manual_time" time="0.000048108"><system-out>unchanged: time +0.3% (-0.8% to +1.4%)</system-out></testcase>
    <testcase classname="all_reduce" name="all_reduce/float32/sum/out_of_place/pipelined/bytes:268435456/ranks:1/manual_time" time="0.000181806"><system-out>unchanged: time +0.1% (-0.8% to +1.0%)</system-out></testcase>
    <system-out>FAIL: 2 regressed, 2 improved, 13 unchanged
driver_version 580.178.04 -&gt; 595.45.04
The sides did not run alternately, as far as their dates tell, so the test allows for drift. `rankbench-compare ab` finds smaller changes.
</system-out>
  </testsuite>
</testsuites>
