import: [acme_ops]
schemas:
  - acme::rms_norm(Tensor x, Tensor weight, float eps=1e-06) -> Tensor
  - acme::rms_norm.out(Tensor x, Tensor weight, float eps=1e-06, *, Tensor(a!) out) -> Tensor(a!)
  - acme::accumulate(Tensor(a!) total, Tensor x, *, float by=1.) -> ()

ops:
  acme::rms_norm:
    family: summing
    reference: acme_references:rms_norm
    batch: [3, 5]
    ranks: [0, 7]
    dims: {width: [12, 1]}
    args: {x: [..., width], weight: [width]}
    options: {eps: [0.5]}
    errors: {weight: {weight: [width + 1]}}
    length: width
    exclude:
      - {given: [inf, huge], reason: the mean of the squares overflows}
  acme::accumulate:
    reference: acme_references:accumulate
    dtypes: [floating]
    batch: [5, 7]
    args: {Tensor: [...]}
    options: {by: [-0.5]}
    broadcast: [x]
