# Imported from "list.json".
version: 1
devices:
  "acme":
    rules:
      - reason: "overflows"
        expect: skip
        match: "upstream/*/TestSums/test_ones_int8"
  "910a_acme":
    extends: "acme"
    rules:
      - reason: "listed in list.json"
        expect: skip
        match: "upstream/*/TestSums/test_sized_size_3"

# Not converted: "not of the form \"test (module.Class)\""
#   "test_no_class"
