"""Nests the namespaces, and resolves the aliases between them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ferrule.parse import declarations as cpp
from ferrule.parse.declarations import Declaration, Location, NameAlias, Path, UsingNamespace
from ferrule.plan.bindings import Member, Namespace, Unavailable
from ferrule.plan.catalog import Catalog
from ferrule.plan.ledger import Ledger
from ferrule.plan.scopes import Scope
from ferrule.plan.thunks import Unsupported


class Namespaces:
    def __init__(self, catalog: Catalog, ledger: Ledger, declarations: Sequence[Declaration]) -> None:
        self._catalog = catalog
        self._ledger = ledger
        self._declared = {each.path: each for each in declarations if isinstance(each, cpp.Namespace)}
        self._links = [each for each in declarations if isinstance(each, NameAlias | UsingNamespace)]
        self._named = {each.path: each for each in declarations}
        self._scopes: dict[Path, Scope] = {}
        for path in ((), *self._declared):
            self.scope(path)

    def scope(self, path: Path) -> Scope:
        """Also serves for the namespaces of other libraries, whose types the signatures reach."""
        if path not in self._scopes:
            self._scopes[path] = Scope(self._catalog, self._ledger)
            if path:
                self.scope(path[:-1])
                self._declared.setdefault(path, cpp.Namespace(path=path, location=Location("", 0)))
        return self._scopes[path]

    def finish(self) -> Namespace:
        members = {path: scope.members() for path, scope in self._scopes.items()}
        made: dict[Path, Namespace] = {}
        for path in self._scopes:
            declaration = self._declared.get(path)
            name = self._catalog.qualified_name(declaration) if declaration else ""
            made[path] = Namespace(name, declaration.doc if declaration else "", members[path])
            if declaration:
                members[path[:-1]][self._catalog.name(declaration)] = self._unless_skipped(declaration, made[path])
        for link in self._links:
            self._resolve(link, made)
        return made[()]

    def _unless_skipped(self, declaration: Declaration, member: Member) -> Member:
        try:
            self._catalog.check_rules(declaration)
        except Unsupported as error:
            return self._ledger.skip(declaration, error)
        return member

    def _resolve(self, link: NameAlias | UsingNamespace, made: Mapping[Path, Namespace]) -> None:
        members = made[link.path[:-1]].members
        if isinstance(link, UsingNamespace):
            for name, member in made[link.target].members.items() if link.target in made else ():
                members.setdefault(name, member)
            return
        target: Member | None = made.get(link.target)
        if target is None and link.target[:-1] in made:
            declaration = self._named.get(link.target)
            target = made[link.target[:-1]].members.get(
                self._catalog.name(declaration) if declaration else link.target[-1]
            )
        if target is None or isinstance(target, Unavailable):
            target = self._ledger.skip(link, f"it stands for {'::'.join(link.target)}, which isn't bound")
        elif not isinstance(target := self._unless_skipped(link, target), Unavailable):
            self._ledger.bind(link)
        members.setdefault(self._catalog.name(link), target)
