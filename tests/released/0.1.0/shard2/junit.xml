<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="devgauge" tests="15" failures="5" errors="0">
<testsuite name="acme.core" tests="14" failures="5" errors="0" skipped="5" time="0.020" timestamp="2026-12-27T05:41:36">
<properties>
<property name="device" value="acme"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies, and the profile's counter"/>
<property name="pass_percent" value="54.54%"/>
<property name="coverage_percent" value="78.57%"/>
<property name="score_percent" value="42.85%"/>
</properties>
<testcase classname="core.ceil" name="core/ceil/float32/dense" time="0.001"/>
<testcase classname="core.ceil" name="core/ceil/float32/self=offset" time="0.002"/>
<testcase classname="core.floor" name="core/floor/float32/self=offset" time="0.000"/>
<testcase classname="core.log" name="core/log/float32/dense" time="0.000"/>
<testcase classname="core.log" name="core/log/float32/self=offset" time="0.012"><failure message="crash: the worker was killed by SIGSEGV" type="crash">the worker was killed by SIGSEGV&#10;its last output:&#10;at sim-2ad53230b94eb1ad.so+0x10aca&#10;at sim-2ad53230b94eb1ad.so+0x1144a&#10;at sim-2ad53230b94eb1ad.so+0x3c70b&#10;at sim-2ad53230b94eb1ad.so+0x3da15&#10;at sim-2ad53230b94eb1ad.so+0x2e402&#10;at libtorch_cpu.so+0x2b00c4a&#10;at libtorch_cpu.so+0x2eb5d6c _ZN2at4_ops3log10redispatchEN3c1014DispatchKeySetERKNS_6TensorE&#10;at libtorch_cpu.so+0x5e8bf8a&#10;at libtorch_cpu.so+0x5ea4410&#10;at bridge.so+0x10666&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/log/float32/self=offset'</failure></testcase>
<testcase classname="core.neg" name="core/neg/float32/dense" time="0.000"><failure message="fallback: aten::neg ran on the CPU" type="fallback">aten::neg ran on the CPU&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case core/neg/float32/dense</failure></testcase>
<testcase classname="core.neg" name="core/neg/float32/self=offset" time="0.002"><failure message="fallback: aten::neg ran on the CPU" type="fallback">aten::neg ran on the CPU&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/neg/float32/self=offset'</failure></testcase>
<testcase classname="core.sin" name="core/sin/float32/dense" time="0.002"><skipped message="xfail: the last element is wrong"/></testcase>
<testcase classname="core.sin" name="core/sin/float32/self=offset" time="0.000"><skipped message="xfail: the last element is wrong"/></testcase>
<testcase classname="core.trunc" name="core/trunc/float32/dense" time="0.000"><failure message="xpass: passed, though expected to fail: was wrong: &lt;b&gt;é&lt;/b&gt;" type="xpass">passed, though expected to fail: was wrong: &lt;b&gt;é&lt;/b&gt;&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case core/trunc/float32/dense</failure></testcase>
<testcase classname="core.trunc" name="core/trunc/float32/self=offset" time="0.000"><failure message="xpass: passed, though expected to fail: was wrong: &lt;b&gt;é&lt;/b&gt;" type="xpass">passed, though expected to fail: was wrong: &lt;b&gt;é&lt;/b&gt;&#10;rerun: devgauge run --device acme --registry acme.yaml --depth smoke --seed 7 --case 'core/trunc/float32/self=offset'</failure></testcase>
<testcase classname="core.exp" name="core/exp/int64/dense" time="0.000"><skipped message="unsupported: the profile does not claim int64 for exp"/></testcase>
<testcase classname="core.exp" name="core/exp/complex64/dense" time="0.000"><skipped message="unsupported: the profile does not claim complex64 for exp"/></testcase>
<testcase classname="core.floor" name="core/floor/float32/dense" time="0.000"><skipped message="skip: not written yet"/></testcase>
</testsuite>
<testsuite name="acme.modules" tests="1" failures="0" errors="0" skipped="1" time="0.000" timestamp="2026-12-27T05:41:36">
<properties>
<property name="device" value="acme"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies, and the profile's counter"/>
<property name="pass_percent" value="n/a"/>
<property name="coverage_percent" value="0.00%"/>
<property name="score_percent" value="0.00%"/>
</properties>
<testcase classname="modules.nn.LayerNorm" name="modules/nn.LayerNorm/float32/plain,state_dict" time="0.000"><skipped message="unsupported: the profile does not claim float32 for nn.LayerNorm"/></testcase>
</testsuite>
</testsuites>
