- id: devgauge-lint
  name: devgauge lint
  description: Finds test code that is tied to one device.
  entry: devgauge lint
  language: python
  files: (^|/)(test_[^/]*|[^/]*_test)\.(py|c|cc|cpp)$
