schemas: ["acme::negate(Tensor x) -> Tensor"]
ops:
  acme::negate: {family: pointwise, reference: "torch:neg"}
