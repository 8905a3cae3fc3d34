"""Numerical routines that several models share. Each chooses between numpy and a kernel."""
