"""Objects that pybind11 has bound serve where their C++ type is expected."""

import gc
import importlib.util
import subprocess
import sysconfig
import weakref

import pybind11
import pytest
from support import COMPILER

import ferrule

pytestmark = pytest.mark.slow
HEADER = """
    #include <memory>
    #include <vector>
    struct Padding { long unused = 0; };
    struct Pet { int age = 1; };
    struct Dog : Padding, Pet {};
    struct Stone {};
    struct Home { Pet* pet = nullptr; std::shared_ptr<Pet> shared; int age() { return pet->age + shared->age; } };
    inline int age(const Pet& pet) { return pet.age; }
    inline void grow(Pet* pet) { ++pet->age; }
    inline int total(const std::vector<Pet>& pets) { return pets[0].age + pets[1].age; }
    inline Pet& same(Pet& pet) { return pet; }
    inline void take(std::unique_ptr<Pet>) {}
"""
BINDINGS = """
    #include <pybind11/pybind11.h>
    #include "pets.h"
    PYBIND11_MODULE(old, m) {
        pybind11::class_<Pet>(m, "Pet").def(pybind11::init()).def_readwrite("age", &Pet::age);
        pybind11::class_<Dog, Pet>(m, "Dog", pybind11::multiple_inheritance()).def(pybind11::init());
        pybind11::class_<Stone>(m, "Stone").def(pybind11::init());
    }
"""


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conduit")
    (folder / "pets.h").write_text(HEADER)
    (folder / "old.cpp").write_text(BINDINGS)
    includes = [f"-I{pybind11.get_include()}", f"-I{sysconfig.get_path('include')}"]
    subprocess.run([*COMPILER, "-shared", "-fPIC", *includes, "old.cpp", "-o", "old.so"], cwd=folder, check=True)
    spec = importlib.util.spec_from_file_location("old", folder / "old.so")
    old = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(old)
    return old, ferrule.load(folder / "pets.h")


def test_it_serves_by_reference_by_pointer_and_in_a_list(modules):
    old, new = modules
    dog = old.Dog()
    new.grow(dog)
    assert (dog.age, new.age(dog), new.total([dog, new.Pet(5)])) == (2, 2, 7)


def test_it_is_kept_like_any_object(modules):
    old, new = modules
    home, view = new.Home(), new.same(old.Pet())
    home.pet, home.shared = (pet := old.Pet()), old.Dog()
    seen = weakref.ref(pet)
    del pet
    gc.collect()
    assert (home.age(), view.age, seen() is None) == (2, 1, False)


def test_another_type_or_a_transfer_is_refused(modules):
    old, new = modules
    pytest.raises(TypeError, new.age, old.Stone())
    pytest.raises(TypeError, new.age, old.Pet)
    with pytest.raises(TypeError, match="only owner"):
        new.take(old.Pet())


@pytest.mark.parametrize("compiler", ["g++ -D_GLIBCXX_USE_CXX11_ABI=0", "clang++ -stdlib=libc++"])
def test_a_module_with_another_abi_rejects_it(modules, monkeypatch, compiler):
    old, _ = modules
    monkeypatch.setenv("CXX", compiler)
    other = ferrule.load(code="struct Pet { int age = 1; }; inline int age(const Pet& pet) { return pet.age; }")
    assert other.age(other.Pet()) == 1
    pytest.raises(TypeError, other.age, old.Pet())
