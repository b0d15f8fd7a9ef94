"""The built-in presets. Each is a module with a function `preset`, and uses only what any user can.

What one needs at run time is in a module with a leading underscore, which a wheel carries.
"""
