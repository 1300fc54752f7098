# A vendor's own project, as tests/ci/test_installed.py builds it against an installed wheel.
cmake_minimum_required(VERSION 3.21)
project(acme LANGUAGES C)
enable_testing()

find_package(devgauge 0.1 REQUIRED)

devgauge_add_tests(kernels SOURCES kernels.c PYTEST upstream_style.py
                   REGISTRY profiles.yaml DEVICES acme unplugged broken
                   ARGS --label "note=\${HOME} \"quoted\" ]]")

devgauge_add_tests(ops TABLES ops/acme_ops.yaml REGISTRY profiles.yaml DEVICES acme
                   ARGS --depth smoke --jobs 1)

devgauge_add_tests(runtime CHECK_SOURCES runtime_check.c REGISTRY profiles.yaml DEVICES acme)
