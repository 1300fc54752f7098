"""The two thirds of the reports that may be learnt from. reports.tsv describes each."""

from reported.development import compiled, copies, layers, products, tensors
from reported.plant import Plant, Unplanted

PLANTS: list[Plant | Unplanted] = [
    *products.PLANTS,
    *layers.PLANTS,
    *tensors.PLANTS,
    *copies.PLANTS,
    *compiled.PLANTS,
]
