<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="devgauge" tests="1" failures="0" errors="0">
<testsuite name="acme.dynamo" tests="1" failures="0" errors="0" skipped="1" time="0.000" timestamp="2026-12-27T05:41:34">
<properties>
<property name="device" value="acme"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies, and the profile's counter"/>
<property name="pass_percent" value="n/a"/>
<property name="coverage_percent" value="0.00%"/>
<property name="score_percent" value="0.00%"/>
</properties>
<testcase classname="dynamo.matmul" name="dynamo/matmul/float32/inference/backend=eager" time="0.000"><skipped message="skip: no compiler yet"/></testcase>
</testsuite>
</testsuites>
