"""`redirect: cuda`: test code that names CUDA, or NCCL, gets the profile's device and backend.

Test code is changed as it is imported, in its syntax tree. So no file is written, torch itself
still knows that there is no CUDA, and Dynamo traces what a port of the test would say.
"""
