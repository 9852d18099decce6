"""The temporary space that each call of the vector library takes. Size calls and kernels both ask here.

The figures are those that CANN's size calls give. A function raises ValueError for arguments that have no answer.
"""
