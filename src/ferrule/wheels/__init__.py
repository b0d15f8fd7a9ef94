"""Packages a module so that it runs without a compiler, headers or ferrule."""
