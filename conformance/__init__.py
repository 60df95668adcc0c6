"""Checks that hold gpudec against real compilers and runtimes."""
