"""The processes, one a rank, that run the distributed suite's cases for a worker."""
