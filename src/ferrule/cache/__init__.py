"""Built modules, kept per user.

An entry is a folder named by a hash of the options. It holds a manifest, and the build that the manifest names.
"""
