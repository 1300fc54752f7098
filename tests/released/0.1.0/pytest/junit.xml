<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="devgauge" tests="8" failures="0" errors="0">
<testsuite name="acme.upstream" tests="8" failures="0" errors="0" skipped="3" time="0.049" timestamp="2026-12-27T05:41:43">
<properties>
<property name="device" value="acme"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies, and the profile's counter"/>
<property name="pass_percent" value="83.33%"/>
<property name="coverage_percent" value="75.00%"/>
<property name="score_percent" value="62.50%"/>
</properties>
<testcase classname="upstream.upstream_sample" name="upstream/upstream_sample/TestSums/test_elsewhere" time="0.002"><skipped message="skip: only on cuda"/></testcase>
<testcase classname="upstream.upstream_sample" name="upstream/upstream_sample/TestSums/test_in_bfloat16_device" time="0.018"/>
<testcase classname="upstream.upstream_sample" name="upstream/upstream_sample/TestSums/test_known_to_fail" time="0.010"><skipped message="xfail: off by one"/></testcase>
<testcase classname="upstream.upstream_sample" name="upstream/upstream_sample/TestSums/test_ones_complex64" time="0.001"><skipped message="unsupported: the profile does not claim complex64"/></testcase>
<testcase classname="upstream.upstream_sample" name="upstream/upstream_sample/TestSums/test_ones_float32" time="0.004"/>
<testcase classname="upstream.upstream_sample" name="upstream/upstream_sample/TestSums/test_ones_int8" time="0.005"/>
<testcase classname="upstream.upstream_sample" name="upstream/upstream_sample/TestSums/test_sized_size_1" time="0.005"/>
<testcase classname="upstream.upstream_sample" name="upstream/upstream_sample/TestSums/test_sized_size_3" time="0.004"/>
</testsuite>
</testsuites>
