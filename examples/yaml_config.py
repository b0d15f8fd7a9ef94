"""yaml-cpp: loads a document, edits it and emits it. Needs Debian's libyaml-cpp-dev."""

import ferrule

module = ferrule.load("yaml-cpp/yaml.h", pkg_config="yaml-cpp")
YAML = module.YAML

config = YAML.Load("{name: probe, retries: 3, ports: [80, 443]}")
print(config["name"].as_[str](), config["retries"].as_[int](), config["ports"].as_[list[int]]())

config["retries"] = 5
config["ports"].push_back(8080)
print(YAML.Dump(config))

try:
    YAML.Load("a: [1,\n  b: }")
except YAML.ParserException as error:
    print(f"line {error.mark.line + 1}: {error.msg}")
try:
    config["name"].as_[int]()
except YAML.BadConversion as error:
    print(error.msg)
