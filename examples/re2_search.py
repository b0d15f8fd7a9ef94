"""RE2: matches, captures and replaces. Needs Debian's libre2-dev."""

import ferrule
from ferrule import Ref

module = ferrule.load("re2/re2.h", pkg_config="re2")
RE2 = module.RE2

address = RE2(r"(?P<host>[a-z.]+):(?P<port>\d+)")
print(address.ok(), address.NamedCapturingGroups())

host, port = Ref(""), Ref(0)
print(RE2.FullMatch("example.org:8080", address, host, port), host.value, port.value)
print(RE2.PartialMatch("no port here", address))

text = Ref("a.org:1, b.org:2")
print(RE2.GlobalReplace(text, address, r"\2@\1"), text.value)
