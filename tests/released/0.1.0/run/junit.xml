<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="devgauge" tests="30" failures="9" errors="0">
<testsuite name="acme.core" tests="27" failures="9" errors="0" skipped="9" time="0.056" timestamp="2026-12-27T05:41:29">
<properties>
<property name="device" value="acme"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies, and the profile's counter"/>
<property name="pass_percent" value="50.00%"/>
<property name="coverage_percent" value="81.48%"/>
<property name="score_percent" value="40.74%"/>
</properties>
<testcase classname="core.abs" name="core/abs/float32/dense" time="0.001"/>
<testcase classname="core.abs" name="core/abs/float32/self=offset" time="0.002"/>
<testcase classname="core.ceil" name="core/ceil/float32/dense" time="0.000"/>
<testcase classname="core.ceil" name="core/ceil/float32/self=offset" time="0.000"/>
<testcase classname="core.cos" name="core/cos/float32/dense" time="0.013"><skipped message="xfail: kills the process"/></testcase>
<testcase classname="core.cos" name="core/cos/float32/self=offset" time="0.015"><skipped message="xfail: kills the process"/></testcase>
<testcase classname="core.exp" name="core/exp/float16/dense" time="0.001"/>
<testcase classname="core.exp" name="core/exp/float32/dense" time="0.000"/>
<testcase classname="core.exp" name="core/exp/float32/self=offset" time="0.002"/>
<testcase classname="core.floor" name="core/floor/float32/self=offset" time="0.000"/>
<testcase classname="core.log" name="core/log/float32/dense" time="0.000"/>
<testcase classname="core.log" name="core/log/float32/self=offset" time="0.013"><failure message="crash: the worker was killed by SIGSEGV" type="crash">the worker was killed by SIGSEGV&#10;its last output:&#10;at sim-2ad53230b94eb1ad.so+0x10aca&#10;at sim-2ad53230b94eb1ad.so+0x1144a&#10;at sim-2ad53230b94eb1ad.so+0x3c70b&#10;at sim-2ad53230b94eb1ad.so+0x3da15&#10;at sim-2ad53230b94eb1ad.so+0x2e402&#10;at libtorch_cpu.so+0x2b00c4a&#10;at libtorch_cpu.so+0x2eb5d6c _ZN2at4_ops3log10redispatchEN3c1014DispatchKeySetERKNS_6TensorE&#10;at libtorch_cpu.so+0x5e8bf8a&#10;at libtorch_cpu.so+0x5ea4410&#10;at bridge.so+0x10666&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/log/float32/self=offset'</failure></testcase>
<testcase classname="core.neg" name="core/neg/float32/dense" time="0.000"><failure message="fallback: aten::neg ran on the CPU" type="fallback">aten::neg ran on the CPU&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case core/neg/float32/dense</failure></testcase>
<testcase classname="core.neg" name="core/neg/float32/self=offset" time="0.003"><failure message="fallback: aten::neg ran on the CPU" type="fallback">aten::neg ran on the CPU&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/neg/float32/self=offset'</failure></testcase>
<testcase classname="core.sin" name="core/sin/float32/dense" time="0.002"><skipped message="xfail: the last element is wrong"/></testcase>
<testcase classname="core.sin" name="core/sin/float32/self=offset" time="0.000"><skipped message="xfail: the last element is wrong"/></testcase>
<testcase classname="core.sqrt" name="core/sqrt/float32/dense" time="0.001"><failure message="missing: no kernel: Could not run 'aten::sqrt.out' with arguments from the 'sim' backend." type="missing">no kernel: Could not run 'aten::sqrt.out' with arguments from the 'sim' backend.&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case core/sqrt/float32/dense</failure></testcase>
<testcase classname="core.sqrt" name="core/sqrt/float32/self=offset" time="0.000"><failure message="missing: no kernel: Could not run 'aten::sqrt.out' with arguments from the 'sim' backend." type="missing">no kernel: Could not run 'aten::sqrt.out' with arguments from the 'sim' backend.&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/sqrt/float32/self=offset'</failure></testcase>
<testcase classname="core.tanh" name="core/tanh/float32/dense" time="0.001"><failure message="fail: the result is wrong: 1 of 35 values differ" type="fail">the result is wrong: 1 of 35 values differ&#10;worst at [4, 6]: got 0.0026987195, expected -0.997301292, allowed 3.0e-06&#10;also on plain dense inputs&#10;smallest: devgauge repro --device acme --seed 7 'core/tanh/float32/d0=2,d1=2'&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case core/tanh/float32/dense</failure></testcase>
<testcase classname="core.tanh" name="core/tanh/float32/self=offset" time="0.001"><failure message="fail: the result is wrong: 1 of 35 values differ" type="fail">the result is wrong: 1 of 35 values differ&#10;worst at [4, 6]: got 0.0026987195, expected -0.997301292, allowed 3.0e-06&#10;also on plain dense inputs&#10;smallest: devgauge repro --device acme --seed 7 'core/tanh/float32/d0=2,d1=2'&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/tanh/float32/self=offset'</failure></testcase>
<testcase classname="core.trunc" name="core/trunc/float32/dense" time="0.000"><failure message="xpass: passed, though expected to fail: was wrong: &lt;b&gt;é&lt;/b&gt;" type="xpass">passed, though expected to fail: was wrong: &lt;b&gt;é&lt;/b&gt;&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case core/trunc/float32/dense</failure></testcase>
<testcase classname="core.trunc" name="core/trunc/float32/self=offset" time="0.000"><failure message="xpass: passed, though expected to fail: was wrong: &lt;b&gt;é&lt;/b&gt;" type="xpass">passed, though expected to fail: was wrong: &lt;b&gt;é&lt;/b&gt;&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/trunc/float32/self=offset'</failure></testcase>
<testcase classname="core.abs" name="core/abs/float16/dense" time="0.000"><skipped message="unsupported: the profile does not claim float16 for abs"/></testcase>
<testcase classname="core.exp" name="core/exp/int64/dense" time="0.000"><skipped message="unsupported: the profile does not claim int64 for exp"/></testcase>
<testcase classname="core.exp" name="core/exp/float32/backward" time="0.000"><skipped message="unsupported: the profile does not claim float32 for exp in backward"/></testcase>
<testcase classname="core.exp" name="core/exp/complex64/dense" time="0.000"><skipped message="unsupported: the profile does not claim complex64 for exp"/></testcase>
<testcase classname="core.floor" name="core/floor/float32/dense" time="0.000"><skipped message="skip: not written yet"/></testcase>
</testsuite>
<testsuite name="acme.dynamo" tests="1" failures="0" errors="0" skipped="1" time="0.000" timestamp="2026-12-27T05:41:29">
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
<testsuite name="acme.modules" tests="2" failures="0" errors="0" skipped="1" time="0.356" timestamp="2026-12-27T05:41:29">
<properties>
<property name="device" value="acme"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies, and the profile's counter"/>
<property name="pass_percent" value="100.00%"/>
<property name="coverage_percent" value="50.00%"/>
<property name="score_percent" value="50.00%"/>
</properties>
<testcase classname="modules.nn.Linear" name="modules/nn.Linear/float32/plain,eval" time="0.356"/>
<testcase classname="modules.nn.LayerNorm" name="modules/nn.LayerNorm/float32/plain,state_dict" time="0.000"><skipped message="unsupported: the profile does not claim float32 for nn.LayerNorm"/></testcase>
</testsuite>
</testsuites>
