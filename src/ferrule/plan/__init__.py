"""Declarations to bindings: what Python will see. Every decision is made here."""
