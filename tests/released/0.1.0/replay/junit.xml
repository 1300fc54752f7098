<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="devgauge" tests="40" failures="1" errors="0">
<testsuite name="sim.trace" tests="40" failures="1" errors="0" skipped="0" time="0.051" timestamp="2026-12-27T05:41:52">
<properties>
<property name="device" value="sim"/>
<property name="hardware" value="Simulated device"/>
<property name="torch_version" value="2.14.1"/>
<property name="fallback_detection" value="host copies"/>
<property name="pass_percent" value="97.50%"/>
<property name="coverage_percent" value="100.00%"/>
<property name="score_percent" value="97.50%"/>
</properties>
<testcase classname="trace.empty.memory_format" name="trace/empty.memory_format/float32/9dae880342d3" time="0.000"/>
<testcase classname="trace.empty.memory_format" name="trace/empty.memory_format/float32/f5abaf2ee377" time="0.000"/>
<testcase classname="trace.uniform_" name="trace/uniform_/float32/3x2x3x3-4df88556002d" time="0.004"/>
<testcase classname="trace.uniform_" name="trace/uniform_/float32/3-d73ea6b1285a" time="0.000"/>
<testcase classname="trace.randn" name="trace/randn/float32/2a16e32f688f" time="0.001"/>
<testcase classname="trace._to_copy" name="trace/_to_copy/float32/2x2x4x4-8dbfe3dd6b59" time="0.000"/>
<testcase classname="trace.convolution" name="trace/convolution/float32/2x2x4x4-7d469ab0f8f9" time="0.035"/>
<testcase classname="trace.gelu" name="trace/gelu/float32/2x3x2x2-dbbb340917fe" time="0.000"/>
<testcase classname="trace.empty_like" name="trace/empty_like/float32/2x3x2x2-d7d9347df7a3" time="0.000"/>
<testcase classname="trace.bernoulli_.float" name="trace/bernoulli_.float/float32/2x3x2x2-d7d9347df7a3" time="0.001"/>
<testcase classname="trace.div_.Scalar" name="trace/div_.Scalar/float32/2x3x2x2-daa9011e2028" time="0.000"/>
<testcase classname="trace.mul.Tensor" name="trace/mul.Tensor/float32/2x3x2x2-99e0aab18e5c" time="0.000"/>
<testcase classname="trace.clone" name="trace/clone/float32/2x3x2x2-1a84f560463b" time="0.000"/>
<testcase classname="trace._unsafe_view" name="trace/_unsafe_view/float32/2x3x2x2-d4319d90e84a" time="0.000"/>
<testcase classname="trace.empty.memory_format" name="trace/empty.memory_format/float32/a51955b47a7b" time="0.000"/>
<testcase classname="trace.normal_" name="trace/normal_/float32/9x12-945d71895420" time="0.000"/>
<testcase classname="trace.embedding" name="trace/embedding/float32/9x12-8cee11525661" time="0.000"/>
<testcase classname="trace.add.Tensor" name="trace/add.Tensor/float32/2x12-eeb7865c10a7" time="0.000"/>
<testcase classname="trace._log_softmax" name="trace/_log_softmax/float32/2x12-4d04d6264ace" time="0.000"/>
<testcase classname="trace.detach" name="trace/detach/float32/2x12-b4a4dfdc8e72" time="0.000"/>
<testcase classname="trace.nll_loss_forward" name="trace/nll_loss_forward/float32/2x12-9999171f22f2" time="0.000"/>
<testcase classname="trace.ones_like" name="trace/ones_like/float32/deec1209f04b" time="0.000"/>
<testcase classname="trace.nll_loss_backward" name="trace/nll_loss_backward/float32/280abefc1201" time="0.000"/>
<testcase classname="trace._log_softmax_backward_data" name="trace/_log_softmax_backward_data/float32/2x12-cba511ce0319" time="0.001"/>
<testcase classname="trace.embedding_dense_backward" name="trace/embedding_dense_backward/float32/2x12-e18ac93c9e75" time="0.000"/>
<testcase classname="trace.detach" name="trace/detach/float32/9x12-945d71895420" time="0.000"/>
<testcase classname="trace.view" name="trace/view/float32/2x12-36a823553cef" time="0.000"/>
<testcase classname="trace.mul.Tensor" name="trace/mul.Tensor/float32/2x3x2x2-86f912722d6d" time="0.000"/>
<testcase classname="trace.gelu_backward" name="trace/gelu_backward/float32/2x3x2x2-7ebe5acdfde2" time="0.001"><failure message="fail: the result is wrong: 1 of 24 values differ" type="fail">the result is wrong: 1 of 24 values differ&#10;worst at [1, 2, 1, 1]: got 1.03777564, expected 0.0377756606, allowed 5.4e-06&#10;rerun: devgauge run --device sim --trace model.trace --case trace/gelu_backward/float32/2x3x2x2-7ebe5acdfde2</failure></testcase>
<testcase classname="trace.convolution_backward" name="trace/convolution_backward/float32/2x3x2x2-62f267251634" time="0.004"/>
<testcase classname="trace.new_empty_strided" name="trace/new_empty_strided/float32/3x2x3x3-24a68e68f633" time="0.000"/>
<testcase classname="trace.copy_" name="trace/copy_/float32/3x2x3x3-e4bc75822812" time="0.000"/>
<testcase classname="trace.detach" name="trace/detach/float32/3-ea54b325ea3a" time="0.000"/>
<testcase classname="trace._foreach_add_.List" name="trace/_foreach_add_.List/float32/3x2x3x3-95a3e87c1ba1" time="0.000"/>
<testcase classname="trace.slice.Tensor" name="trace/slice.Tensor/float32/2x12-db74baea7094" time="0.000"/>
<testcase classname="trace.ones" name="trace/ones/bool/b303f6c81f45" time="0.000"/>
<testcase classname="trace.masked_fill.Scalar" name="trace/masked_fill.Scalar/float32/2x11-01fc9d0f5798" time="0.000"/>
<testcase classname="trace._to_copy" name="trace/_to_copy/float32/2x11-0555502c9eb5" time="0.000"/>
<testcase classname="trace.ones" name="trace/ones/complex64/ee328648b1b6" time="0.000"/>
<testcase classname="trace.mul.Tensor" name="trace/mul.Tensor/complex64/2-042a3051dd15" time="0.000"/>
</testsuite>
</testsuites>
