"""A stand-in for Intel Gaudi's package."""
