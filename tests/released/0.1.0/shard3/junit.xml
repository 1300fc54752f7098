<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="devgauge" tests="14" failures="4" errors="0">
<testsuite name="acme.core" tests="13" failures="4" errors="0" skipped="4" time="0.042" timestamp="2026-12-27T05:41:39">
<properties>
<property name="device" value="acme"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies, and the profile's counter"/>
<property name="pass_percent" value="45.45%"/>
<property name="coverage_percent" value="84.61%"/>
<property name="score_percent" value="38.46%"/>
</properties>
<testcase classname="core.abs" name="core/abs/float32/dense" time="0.001"/>
<testcase classname="core.abs" name="core/abs/float32/self=offset" time="0.002"/>
<testcase classname="core.cos" name="core/cos/float32/dense" time="0.014"><skipped message="xfail: kills the process"/></testcase>
<testcase classname="core.cos" name="core/cos/float32/self=offset" time="0.018"><skipped message="xfail: kills the process"/></testcase>
<testcase classname="core.exp" name="core/exp/float16/dense" time="0.001"/>
<testcase classname="core.exp" name="core/exp/float32/dense" time="0.000"/>
<testcase classname="core.exp" name="core/exp/float32/self=offset" time="0.002"/>
<testcase classname="core.sqrt" name="core/sqrt/float32/dense" time="0.001"><failure message="missing: no kernel: Could not run 'aten::sqrt.out' with arguments from the 'sim' backend." type="missing">no kernel: Could not run 'aten::sqrt.out' with arguments from the 'sim' backend.&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case core/sqrt/float32/dense</failure></testcase>
<testcase classname="core.sqrt" name="core/sqrt/float32/self=offset" time="0.000"><failure message="missing: no kernel: Could not run 'aten::sqrt.out' with arguments from the 'sim' backend." type="missing">no kernel: Could not run 'aten::sqrt.out' with arguments from the 'sim' backend.&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/sqrt/float32/self=offset'</failure></testcase>
<testcase classname="core.tanh" name="core/tanh/float32/dense" time="0.002"><failure message="fail: the result is wrong: 1 of 35 values differ" type="fail">the result is wrong: 1 of 35 values differ&#10;worst at [4, 6]: got 0.0026987195, expected -0.997301292, allowed 3.0e-06&#10;also on plain dense inputs&#10;smallest: devgauge repro --device acme --seed 7 'core/tanh/float32/d0=2,d1=2'&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case core/tanh/float32/dense</failure></testcase>
<testcase classname="core.tanh" name="core/tanh/float32/self=offset" time="0.001"><failure message="fail: the result is wrong: 1 of 35 values differ" type="fail">the result is wrong: 1 of 35 values differ&#10;worst at [4, 6]: got 0.0026987195, expected -0.997301292, allowed 3.0e-06&#10;also on plain dense inputs&#10;smallest: devgauge repro --device acme --seed 7 'core/tanh/float32/d0=2,d1=2'&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/tanh/float32/self=offset'</failure></testcase>
<testcase classname="core.abs" name="core/abs/float16/dense" time="0.000"><skipped message="unsupported: the profile does not claim float16 for abs"/></testcase>
<testcase classname="core.exp" name="core/exp/float32/backward" time="0.000"><skipped message="unsupported: the profile does not claim float32 for exp in backward"/></testcase>
</testsuite>
<testsuite name="acme.modules" tests="1" failures="0" errors="0" skipped="0" time="0.336" timestamp="2026-12-27T05:41:39">
<properties>
<property name="device" value="acme"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies, and the profile's counter"/>
<property name="pass_percent" value="100.00%"/>
<property name="coverage_percent" value="100.00%"/>
<property name="score_percent" value="100.00%"/>
</properties>
<testcase classname="modules.nn.Linear" name="modules/nn.Linear/float32/plain,eval" time="0.336"/>
</testsuite>
</testsuites>
